package dev.stoker.e2e.lab;

import dev.stoker.e2e.queue.HistoryIT;
import dev.stoker.e2e.support.OnPostgres;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(OnPostgres.class)
class LabHistoryIT extends HistoryIT {}
