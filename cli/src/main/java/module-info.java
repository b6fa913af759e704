/** Stoker's command line. */
module dev.stoker.cli {
    requires dev.stoker.core;
    requires info.picocli;
    requires io.prometheus.metrics.model;
    requires io.prometheus.writer.text;
    requires jdk.httpserver;
    requires org.apache.commons.csv;
    requires org.jline.terminal;

    opens dev.stoker.cli to
            info.picocli;
}
