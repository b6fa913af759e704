package dev.stoker.e2e;

import org.junit.jupiter.api.extension.ExtendWith;

/** Tasks start in the same order on PostgreSQL as on SQLite. */
@ExtendWith(OnPostgres.class)
class LabOrderIT extends QueueOrderIT {}
