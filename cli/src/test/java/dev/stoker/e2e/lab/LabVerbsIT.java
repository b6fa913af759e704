package dev.stoker.e2e.lab;

import dev.stoker.e2e.queue.QueueVerbsIT;
import dev.stoker.e2e.support.OnPostgres;
import org.junit.jupiter.api.extension.ExtendWith;

/** The verbs behave on PostgreSQL as they do on SQLite. */
@ExtendWith(OnPostgres.class)
class LabVerbsIT extends QueueVerbsIT {}
