package dev.stoker.device;

import static dev.stoker.model.Units.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.stoker.json.Json;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.os.Spawn;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NvmlReaderTest extends NvidiaContract {
    private static final String PROCESSES = "nvmlDeviceGetComputeRunningProcesses";

    private static Path library;

    @BeforeAll
    static void compile(@TempDir Path directory) {
        library = NvidiaRig.compileLibrary(directory);
    }

    @Override
    DeviceReader reader() {
        return rig.nvmlReader(library);
    }

    @Test
    void aMissingLibraryIsNoError() {
        assertThat(Nvml.load(folder.resolve("libnvidia-ml.so.1").toString())).isEmpty();
    }

    @Test
    void anOldDriverCountsItsOwnMemoryAsUsed() {
        rig.set("missing", "nvmlDeviceGetMemoryInfo_v2");
        rig.set("0/reserved", 479);
        rig.set("0/used", 1000);

        assertThat(reading(reader().read(), 0).memory())
                .isEqualTo(new Reading.Memory(81_920 * MIB, 1479 * MIB, (81_920 - 1479) * MIB));
    }

    @ParameterizedTest
    @ValueSource(strings = {PROCESSES + "_v3", PROCESSES + "_v2", PROCESSES + "_v2\n" + PROCESSES + "_v3"})
    void listsProcessesByWhicheverCallTheDriverHas(String missing) {
        long parent = ProcessHandle.current().parent().orElseThrow().pid();
        rig.set("missing", missing);
        rig.addProcess(0, Self.pid(), 5000);
        rig.addProcess(0, parent, 6000);

        assertThat(reading(reader().read(), 0).processes())
                .extracting(Reading.GpuProcess::pid, Reading.GpuProcess::memory)
                .containsExactlyInAnyOrder(tuple((long) Self.pid(), 5000 * MIB), tuple(parent, 6000 * MIB));
    }

    @Test
    void listsMoreProcessesThanItsFirstBufferHolds() {
        List<Integer> pids = new ArrayList<>();
        try {
            while (pids.size() < 70) {
                pids.add(new Spawn(List.of("/bin/sleep", "600"), Map.of()).start());
                rig.addProcess(0, pids.getLast(), 1);
            }

            assertThat(reading(reader().read(), 0).processes())
                    .extracting(process -> (int) process.pid())
                    .containsExactlyInAnyOrderElementsOf(pids);
        } finally {
            pids.forEach(pid -> Processes.signal(pid, Processes.KILL));
            pids.forEach(Processes::await);
        }
    }

    @Test
    void aSliceHasItsOwnMemoryAndNoUtilisation() {
        rig.set("0/mig/0/processes/" + Self.pid(), "1000 50");
        rig.set("0/mig/1/memory", 20_480);
        Inventory inventory = reader().read();

        assertThat(reading(inventory, 0).memory()).isEqualTo(new Reading.Memory(10_240 * MIB, 1000 * MIB, 9240 * MIB));
        assertThat(reading(inventory, 0).processes()).hasSize(1);
        assertThat(reading(inventory, 0).utilisation()).isNull();
        assertThat(reading(inventory, 1).memory()).isEqualTo(new Reading.Memory(20_480 * MIB, 0, 20_480 * MIB));
    }

    @Test
    void nvlinkIsNearerThanASwitchANodeAndTheSystem() {
        IntStream.range(2, 5).forEach(index -> rig.addCard(index, "More", 1024));
        rig.set("0/nvlink", 1);
        rig.set("1/nvlink", 1);
        rig.set("0/switch", 1);
        rig.set("2/switch", 1);
        rig.set("4/numa", 1);
        List<Device> cards = reader().read().devices();

        assertThat(cards.subList(1, 5)).extracting(cards.getFirst()::distanceTo).containsExactly(0, 11, 41, 51);
        assertThat(cards.get(1).distanceTo(cards.getFirst())).isZero();
    }

    @Test
    void readsNearCoresAcrossWords() {
        rig.set("0/cpus", "2,63-65,130");
        List<Device> cards = reader().read().devices();

        assertThat(cards.get(0).nearCpus()).containsExactly(2, 63, 64, 65, 130);
        assertThat(cards.get(1).nearCpus()).isEmpty();
    }

    @Test
    void readsBusySmsFromTheFirstReadingOnWhereTheCardHasCounters() {
        rig.set("0/gpm", "");
        rig.set("0/processes/" + Self.pid(), "1000 99 21");
        DeviceReader reader = reader();
        Inventory first = reader.read();

        assertThat(reading(first, 0).busySms()).isEqualTo(21);
        assertThat(reading(first, 1).busySms()).isNull();
        assertThat(InventoryJson.inventory(Json.parse(InventoryJson.of(first).toString())))
                .isEqualTo(first);
        rig.set("0/processes/" + Self.pid(), "1000 99 46");
        await().until(() -> Objects.equals(reading(reader.read(), 0).busySms(), 46L));
        rig.set("0/gpm", "N/A");
        await().until(() -> reading(reader.read(), 0).busySms() == null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"nvmlGpmQueryDeviceSupport", "nvmlGpmSampleAlloc", "nvmlGpmSampleGet", "nvmlGpmMetricsGet"})
    void countersThatFailLeaveTheOtherReadings(String missing) {
        rig.set("missing", missing);
        rig.set("0/gpm", 30);
        rig.set("0/utilisation", 50);

        assertThat(reading(reader().read(), 0))
                .extracting(Reading::utilisation, Reading::busySms)
                .containsExactly(50L, null);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anMpsClientIsListedOnceWhicheverListsHaveIt(boolean apart) {
        if (apart) {
            rig.set("mps-apart", "");
        }
        rig.set("0/processes/" + Self.pid(), "1000 10 5 mps");

        assertThat(reading(reader().read(), 0).processes())
                .extracting(Reading.GpuProcess::pid, Reading.GpuProcess::memory)
                .containsExactly(tuple((long) Self.pid(), 1000 * MIB));
    }

    @Test
    void aCardOfAnyNameThatIsANumaNodeIsFreeWithoutProcesses() {
        rig.set("0/own-node", 1);
        rig.set("0/used", 30_000);
        rig.set("1/used", 3000);

        Inventory inventory = reader().read();

        assertThat(reading(inventory, 0).memory().used()).isZero();
        assertThat(reading(inventory, 1).memory().used()).isEqualTo(3000 * MIB);
    }
}
