package dev.stoker.e2e.support;

import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs a suite of the queue on PostgreSQL: a server for the class, and for each test a database and an agent. */
public final class OnPostgres extends ClassServer implements BeforeEachCallback {

    @Override
    public void beforeEach(ExtensionContext context) {
        Postgres server = get();
        Sandbox box = ((QueueFixture) context.getRequiredTestInstance()).box;
        String database = server.newDatabase();
        box.environment.put("STOKER_QUEUE", server.url(database, database));
        box.stoker("agent", "start").succeeds();
    }
}
