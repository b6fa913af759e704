/** Stoker's command line. */
module dev.stoker.cli {
    requires dev.stoker.core;
    requires info.picocli;
    requires io.prometheus.metrics.model;
    requires io.prometheus.writer.text;
    requires jdk.httpserver;
    requires org.apache.commons.csv;
    requires org.jline.terminal;
    requires org.tomlj;

    opens dev.stoker.cli to
            info.picocli;
    opens dev.stoker.cli.admin to
            info.picocli;
    opens dev.stoker.cli.base to
            info.picocli;
    opens dev.stoker.cli.bridge to
            info.picocli;
    opens dev.stoker.cli.dashboard to
            info.picocli;
    opens dev.stoker.cli.dropin to
            info.picocli;
    opens dev.stoker.cli.gpu to
            info.picocli;
    opens dev.stoker.cli.job to
            info.picocli;
    opens dev.stoker.cli.options to
            info.picocli;
}
