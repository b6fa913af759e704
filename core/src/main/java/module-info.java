/** Stoker as a library. Programs use {@link dev.stoker.api}; the other packages are for the command line alone. */
@SuppressWarnings("module")
module dev.stoker.core {
    requires com.fasterxml.jackson.core;
    requires java.management;
    requires java.net.http;
    requires java.sql;
    requires jdk.net;
    requires jdk.unsupported;
    requires org.apache.commons.csv;
    requires static transitive org.jspecify;
    requires org.postgresql.jdbc;
    requires org.xerial.sqlitejdbc;

    exports dev.stoker.api;
    exports dev.stoker.agent to
            dev.stoker.cli;
    exports dev.stoker.input to
            dev.stoker.cli;
    exports dev.stoker.json to
            dev.stoker.cli;
    exports dev.stoker.model to
            dev.stoker.cli;
    exports dev.stoker.os to
            dev.stoker.cli;
    exports dev.stoker.os.load to
            dev.stoker.cli;
    exports dev.stoker.os.lock to
            dev.stoker.cli;
    exports dev.stoker.os.terminal to
            dev.stoker.cli;
    exports dev.stoker.plan to
            dev.stoker.cli;
    exports dev.stoker.pool to
            dev.stoker.cli;
    exports dev.stoker.pool.provider to
            dev.stoker.cli;
    exports dev.stoker.process to
            dev.stoker.cli;
    exports dev.stoker.service.admission to
            dev.stoker.cli;
    exports dev.stoker.service.daemon to
            dev.stoker.cli;
    exports dev.stoker.service.dropin to
            dev.stoker.cli;
    exports dev.stoker.service.embed to
            dev.stoker.cli;
    exports dev.stoker.service.hold to
            dev.stoker.cli;
    exports dev.stoker.service.home to
            dev.stoker.cli;
    exports dev.stoker.service.job to
            dev.stoker.cli;
    exports dev.stoker.service.machine to
            dev.stoker.cli;
    exports dev.stoker.service.pool to
            dev.stoker.cli;
    exports dev.stoker.service.repeat to
            dev.stoker.cli;
    exports dev.stoker.service.report to
            dev.stoker.cli;
    exports dev.stoker.service.results to
            dev.stoker.cli;
    exports dev.stoker.service.run to
            dev.stoker.cli;
    exports dev.stoker.service.site to
            dev.stoker.cli;
    exports dev.stoker.service.submit to
            dev.stoker.cli;
}
