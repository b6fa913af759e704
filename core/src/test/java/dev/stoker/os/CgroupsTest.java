package dev.stoker.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupsTest {
    @TempDir
    Path root;

    @Test
    void theTightestLimitAboveCountsAndCachedFilesAreFree() throws IOException {
        write("job/memory.max", "1000");
        write("job/memory.stat", "anon 300\nfile 600\nshmem 50");
        write("job/cpu.max", "250000 100000");
        write("job/step/memory.max", "max");
        write("job/step/cpu.max", "max 100000");

        assertThat(new Cgroups(root, "0::/job/step\n"))
                .extracting(Cgroups::memory, Cgroups::freeMemory, Cgroups::cores)
                .containsExactly(1000L, 650L, 2.5);
    }

    @Test
    void theFirstVersionHasAFolderForEachController() throws IOException {
        write("memory/job/memory.limit_in_bytes", "1000");
        write("memory/job/memory.stat", "rss 1\nshmem 1\ntotal_rss 300\ntotal_shmem 50");
        write("cpu,cpuacct/job/cpu.cfs_quota_us", "50000");
        write("cpu,cpuacct/job/cpu.cfs_period_us", "100000");

        assertThat(new Cgroups(root, "5:memory:/job\n4:cpu,cpuacct:/job\n3:cpuset:/job\n"))
                .extracting(Cgroups::memory, Cgroups::freeMemory, Cgroups::cores)
                .containsExactly(1000L, 650L, 0.5);
    }

    @Test
    void freeProcessesAreThoseUnderTheTightestLimit() throws IOException {
        write("job/pids.max", "100");
        write("job/pids.current", "70");
        write("job/step/pids.max", "max");

        assertThat(new Cgroups(root, "0::/job/step\n").freeProcesses()).isEqualTo(30);
    }

    @Test
    void withoutFilesThereIsNoLimit() {
        assertThat(new Cgroups(root, "0::/\n"))
                .extracting(Cgroups::memory, Cgroups::freeMemory, Cgroups::cores)
                .containsExactly(Long.MAX_VALUE, Long.MAX_VALUE, Double.POSITIVE_INFINITY);
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), text + "\n");
    }
}
