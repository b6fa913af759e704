package dev.stoker.e2e.lab;

import dev.stoker.e2e.queue.SteeringIT;
import dev.stoker.e2e.support.OnPostgres;
import org.junit.jupiter.api.extension.ExtendWith;

/** Jobs are steered on PostgreSQL as on SQLite. */
@ExtendWith(OnPostgres.class)
class LabSteeringIT extends SteeringIT {}
