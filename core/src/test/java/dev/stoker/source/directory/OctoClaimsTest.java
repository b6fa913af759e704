package dev.stoker.source.directory;

import static dev.stoker.source.directory.StokerClaimsTest.attempt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.StorageException;
import dev.stoker.source.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.ZonedDateTime;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OctoClaimsTest {
    @TempDir
    Path root;

    @Test
    void aClaimOfAFailedTurnIsOfferedAgain() {
        OctoClaims claims = runner();
        claims.claim(attempt(1, 1));

        assertThat(claims.poll(Set.of())).isTrue();

        assertThat(claims.free(1)).containsExactly(new Source.Candidate(0, 2, false));
        assertThat(root.resolve("chunk_0.lock")).doesNotExist();
    }

    @Test
    void aDoneMarkerThatCannotBeExaminedIsNotTakenForMissing() throws IOException {
        OctoClaims claims = runner();
        Path completed = root.resolve("completed");
        Files.delete(completed);
        Files.createSymbolicLink(completed, completed);

        assertThatThrownBy(() -> claims.claim(attempt(1, 1))).isInstanceOf(StorageException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "77\n", "77\n2020-12-2"})
    void aLockThatIsBeingRewrittenGoesByItsFileTime(String text) throws IOException {
        Path lock = Files.writeString(root.resolve("chunk_0.lock"), text);
        assertThat(runner().claim(attempt(1, 1))).isFalse();

        Files.setLastModifiedTime(lock, FileTime.fromMillis(0));

        assertThat(runner().claim(attempt(2, 1))).isTrue();
    }

    @Test
    void anEmptiedNoteOfTheChunkCountStopsNothing() throws IOException {
        runner();
        Files.writeString(root.resolve("completed/chunk_0.completed"), "");
        Files.writeString(root.resolve(".stoker.json"), "");

        assertThat(runner().isSettled()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"+02:00", "+01:00"})
    void aLockIsFreshInBothOfTheHoursThatShareATime(String offset) {
        ZonedDateTime now = ZonedDateTime.parse("2025-10-26T02:30:10" + offset + "[Europe/Berlin]");

        assertThat(OctoLayout.age("2025-10-26T02:30:00", now)).hasValue(10_000);
    }

    private OctoClaims runner() {
        OctoLayout layout = new OctoLayout(root, root);
        layout.prepare(1, warning -> {});
        return new OctoClaims(layout, 1, attempt -> "");
    }
}
