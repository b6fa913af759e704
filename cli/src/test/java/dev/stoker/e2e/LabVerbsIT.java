package dev.stoker.e2e;

import org.junit.jupiter.api.extension.ExtendWith;

/** The verbs behave on PostgreSQL as they do on SQLite. */
@ExtendWith(OnPostgres.class)
class LabVerbsIT extends QueueVerbsIT {}
