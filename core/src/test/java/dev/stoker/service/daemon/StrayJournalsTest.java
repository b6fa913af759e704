package dev.stoker.service.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.KeeperId;
import dev.stoker.model.TaskId;
import dev.stoker.os.Disk;
import dev.stoker.os.Marks;
import dev.stoker.process.Journal;
import dev.stoker.service.WorkspaceFixture;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class StrayJournalsTest extends WorkspaceFixture {
    @Test
    void onlyTheJournalThatNoAttemptNeedsIsRemoved() throws IOException {
        try (Workspace workspace = workspace()) {
            store(workspace);
            Source source = workspace.source(job -> true);
            TaskId task = source.jobs().getFirst().task(0);
            KeeperId keeper = new KeeperId("boot", 1, 1, Marks.fresh());
            Attempt.Location location =
                    new Attempt.Location("host", new Booking(List.of(), 0, 0, List.of(), 0), List.of(), 0, keeper, "");
            source.claim(new Attempt(1, task, 1, 1, location, source.log(task, 1), null, null));
            Path journals = workspace.home().journals();
            Path needed = Files.createFile(Journal.in(journals, keeper.mark()).file());
            Path stray = Files.createFile(Journal.in(journals, Marks.fresh()).file());
            Path damaged = Files.createFile(Path.of(stray + Journal.DAMAGED));

            StrayJournals.discard(workspace);

            assertThat(Disk.list(journals)).containsExactlyInAnyOrder(needed, damaged);
        }
    }
}
