package dev.stoker.source.directory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.StorageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Moment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedFilesTest {
    @TempDir
    Path directory;

    @Test
    void aNameIsCreatedOnceAndARepeatOfTheSameWriteStillWins() {
        Path file = directory.resolve("step");

        assertThat(SharedFiles.create(file, "mine")).isTrue();
        assertThat(SharedFiles.create(file, "theirs")).isFalse();
        assertThat(SharedFiles.create(file, "mine")).isTrue();
        assertThat(Disk.list(directory)).containsExactly(file);
    }

    @Test
    void noLinkIsFollowed() throws IOException {
        Path secret = Files.writeString(directory.resolve("secret"), "secret");
        Path link = Files.createSymbolicLink(directory.resolve("link"), secret);

        assertThat(SharedFiles.read(link)).contains("");
        assertThat(SharedFiles.create(link, "claim")).isFalse();
        assertThatThrownBy(() -> SharedFiles.overwrite(link, "beat")).isInstanceOf(StorageException.class);
        assertThatThrownBy(() -> SharedFiles.folder(link)).hasMessageContaining("is a link");
        assertThat(secret).hasContent("secret");
    }

    @ParameterizedTest
    @CsvSource({"/mnt/bucket/job, gcsfuse", "/mnt/bucket/nfs/job, ", "/mnt/buckets, ", "/my data/job, hdfs"})
    void theInnermostMountSaysWhetherItIsAnObjectStore(String path, String expected) {
        String mounts = """
                20 1 8:1 / / rw - ext4 /dev/s3fs rw
                21 20 0:40 / /mnt/bucket rw shared:1 - fuse.gcsfuse bucket rw
                22 21 0:41 / /mnt/bucket/nfs rw - nfs4 hdfs:/export rw
                23 20 0:42 / /my\\040data rw - fuse fuse_dfs rw
                """;

        assertThat(SharedFiles.objectStore(mounts, path)).isEqualTo(Optional.ofNullable(expected));
    }

    @Test
    void onlyAValueThatStandsStillForAWholeLeaseIsStale() {
        AtomicLong clock = new AtomicLong(1_000_000);
        Staleness staleness = new Staleness(60, () -> Moment.LONG_AGO.plus(clock.get()));

        assertThat(staleness.isStale("runner", () -> "1")).isFalse();
        clock.addAndGet(60);
        assertThat(staleness.isStale("runner", () -> "2")).isFalse();
        clock.addAndGet(59);
        assertThat(staleness.isStale("runner", () -> "2")).isFalse();
        clock.addAndGet(1);
        assertThat(staleness.isStale("runner", () -> "2")).isTrue();
    }
}
