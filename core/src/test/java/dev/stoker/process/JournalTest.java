package dev.stoker.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.StokerException;
import dev.stoker.model.TaskId;
import dev.stoker.os.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JournalTest {
    private Journal journal;

    @BeforeEach
    void place(@TempDir Path folder) {
        journal = Journal.in(folder, 0xab);
    }

    @ParameterizedTest
    @CsvSource({
        "1 7 0 stays,   false, exit 0",
        "1 7 255 left,  false, exit 255",
        "1 7 143 left,  false, exit 143",
        "1 7 3 stays,   true,  exit 3",
        "1 7 143 stays, true,  lost: the machine shut down",
        "1 7 129 left,  true,  lost: the machine shut down",
        "1 6 0 stays,   false, lost: its keeper was killed",
        "1 77 0 stays,  true,  lost: the machine restarted",
        "1 6 0 left,    false, never started",
        "1 7 - left,    false, never started"
    })
    void tellsWhatBecameOfAttemptSeven(String line, boolean rebooted, String outcome) throws IOException {
        Files.writeString(journal.file(), "%-63s\n".formatted(line));

        assertThat(journal.outcome(attempt(rebooted)).describe()).isEqualTo(outcome);
    }

    @Test
    void aNewJournalHasItsFullSizeAndNoCode() {
        journal.create();

        assertThat(journal.file()).hasSize(64);
        assertThat(journal.outcome(attempt(false))).isEqualTo(new Outcome.Lost("its keeper was killed"));
    }

    @Test
    void withoutAJournalTheAttemptIsLost() {
        assertThat(journal.outcome(attempt(false))).isInstanceOf(Outcome.Lost.class);
        assertThat(journal.endOf(attempt(false), new Outcome.Exited(0), 5)).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1 7 1", "1 7 0 stays", "1 7 256 stays\n", "1 7 007 stays\n", "\0\0\0\0"})
    void aDamagedJournalIsKeptAndGivesNoCode(String content) throws IOException {
        Files.writeString(journal.file(), content);
        Path kept = journal.file().resolveSibling("ab.damaged");

        assertThat(journal.outcome(attempt(false)).describe())
                .startsWith("lost")
                .contains(kept.toString());
        assertThat(kept).hasContent(content);
    }

    @Test
    void aNewerFormatIsRefusedAndLeftAlone() throws IOException {
        Files.writeString(journal.file(), "2 7 0 stays more\n");

        assertThatThrownBy(() -> journal.outcome(attempt(false)))
                .isInstanceOf(StokerException.class)
                .hasMessageContaining("newer Stoker");
        assertThat(journal.file()).exists();
    }

    private static Attempt attempt(boolean rebooted) {
        KeeperId keeper = new KeeperId(rebooted ? "an earlier boot" : Machine.boot(), 0, 0, 0xab);
        Booking booking = new Booking(List.of(), 0, 0, List.of(), 0);
        return new Attempt(
                7,
                new TaskId(1, 0),
                1,
                0,
                new Attempt.Location("host", booking, List.of(), 0, keeper, ""),
                "log",
                null,
                null);
    }
}
