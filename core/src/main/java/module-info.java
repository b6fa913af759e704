/** Stoker as a library. Programs use {@link dev.stoker.api}; the other packages are for the command line alone. */
@SuppressWarnings("module")
module dev.stoker.core {
    requires com.fasterxml.jackson.core;
    requires java.management;
    requires java.net.http;
    requires java.sql;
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
    exports dev.stoker.plan to
            dev.stoker.cli;
    exports dev.stoker.pool to
            dev.stoker.cli;
    exports dev.stoker.pool.provider to
            dev.stoker.cli;
    exports dev.stoker.process to
            dev.stoker.cli;
    exports dev.stoker.service to
            dev.stoker.cli;
}
