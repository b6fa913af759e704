package dev.stoker.e2e.lab;

import dev.stoker.e2e.queue.QueueOrderIT;
import dev.stoker.e2e.support.OnPostgres;
import org.junit.jupiter.api.extension.ExtendWith;

/** Tasks start in the same order on PostgreSQL as on SQLite. */
@ExtendWith(OnPostgres.class)
class LabOrderIT extends QueueOrderIT {}
