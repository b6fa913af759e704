package dev.stoker.e2e.lab;

import dev.stoker.e2e.gpu.PauseContract;
import dev.stoker.e2e.support.OnPostgres;
import org.junit.jupiter.api.extension.ExtendWith;

/** Pausing works on PostgreSQL as it does on SQLite. */
@ExtendWith(OnPostgres.class)
class LabPauseIT extends PauseContract {}
