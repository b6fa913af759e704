package dev.stoker.e2e.support;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A PostgreSQL that starts when a test first asks for it, and ends with the test's class. */
public class ClassServer implements AfterAllCallback {
    private @Nullable Postgres server;

    public synchronized Postgres get() {
        if (server == null) {
            server = new Postgres();
        }
        return server;
    }

    @Override
    public synchronized void afterAll(ExtensionContext context) {
        if (server != null) {
            server.close();
            server = null;
        }
    }
}
