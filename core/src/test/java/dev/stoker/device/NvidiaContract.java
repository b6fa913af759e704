package dev.stoker.device;

import static dev.stoker.model.Units.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.stoker.json.Json;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.os.Captured;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.os.Spawn;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What NVML and nvidia-smi must agree on, beyond what all readers do. */
abstract class NvidiaContract extends ReaderContract<NvidiaRig> {
    @Override
    NvidiaRig newRig() {
        return new NvidiaRig(folder);
    }

    @Test
    void theDriversOwnMemoryIsNeitherUsedNorFree() {
        rig.set("0/reserved", 479);

        assertThat(reading(reader().read(), 0).memory())
                .isEqualTo(new Reading.Memory(81_920 * MIB, 0, (81_920 - 479) * MIB));
    }

    @Test
    void slicesTakeThePlaceOfTheirCard() {
        rig.set("0/mig/0/profile", "3g.40gb");
        rig.set("0/mig/0/uuid", "MIG-aa");
        rig.set("0/mig/2/uuid", "MIG-bb");
        rig.set("1/uuid", "GPU-cc");

        assertThat(reader().read().devices())
                .extracting(Device::kind, Device::id, Device::key, Device::model)
                .containsExactly(
                        tuple(Device.Kind.MIG, "0:0", "MIG-aa", "Big 80GB MIG 3g.40gb"),
                        tuple(Device.Kind.MIG, "0:2", "MIG-bb", "Big 80GB MIG 1g.10gb"),
                        tuple(Device.Kind.NVIDIA, "1", "GPU-cc", "Small, rev. 2"));
    }

    @Test
    void migModeWithoutSlicesIsAFault() throws IOException {
        Files.createDirectory(folder.resolve("0/mig"));

        assertThat(reading(reader().read(), 0).fault()).contains("no slices");
    }

    @Test
    void aCardThatNeedsAResetIsFaulted() {
        rig.set("1/needs-reset", "");

        assertThat(reading(reader().read(), 1).fault()).contains("requires reset");
    }

    @Test
    void aCardThatProhibitsComputingIsFaulted() {
        rig.set("0/compute-mode", 2);

        assertThat(reading(reader().read(), 0).fault()).contains("Prohibited");
    }

    @Test
    void aCardInExclusiveProcessModeSaysSoAndRefusesASecondProcess() {
        rig.set("0/compute-mode", 3);
        rig.addProcess(0, Self.pid(), 1000);
        Inventory inventory = InventoryJson.inventory(
                Json.parse(InventoryJson.of(reader().read()).toString()));
        Map<String, String> environment = rig.environment();
        environment.put("CUDA_VISIBLE_DEVICES", "0");

        assertThat(reading(inventory, 0).exclusive()).isTrue();
        assertThat(reading(inventory, 1).exclusive()).isFalse();
        assertThat(Captured.run(List.of(NvidiaRig.TESTING + "/gpu-task", "1", "1", "0"), environment, 60_000)
                        .stderr())
                .contains("busy or unavailable");
    }

    @Test
    void unknownMemoryOfAProcessIsNull() {
        rig.set("0/processes/" + Self.pid(), "N/A 10");

        assertThat(reading(reader().read(), 0).processes())
                .extracting(Reading.GpuProcess::pid, Reading.GpuProcess::memory)
                .containsExactly(tuple((long) Self.pid(), null));
    }

    @Test
    void hiddenProcessesStillShowInTheTotals() {
        rig.set("0/processes/" + Self.pid(), "3000 55");
        rig.set("pids", "hidden");
        Reading reading = reading(reader().read(), 0);

        assertThat(reading.processes()).isEmpty();
        assertThat(reading.memory().used()).isEqualTo(3000 * MIB);
        assertThat(reading.utilisation()).isEqualTo(55);
    }

    @Test
    void aDriverThatCannotStartSaysWhy() {
        rig.set("init-error", 18);

        assertThatThrownBy(() -> reader().read())
                .isInstanceOf(DriverException.class)
                .hasMessageContaining("Driver/library version mismatch");
    }

    @Test
    void aTaskHoldsItsMemoryUntilItEnds() {
        DeviceReader reader = reader();
        Inventory idle = reader.read();
        Map<String, String> environment = rig.environment();
        environment.put("CUDA_VISIBLE_DEVICES", idle.devices().get(1).key());
        String program = NvidiaRig.TESTING + "/gpu-task";
        int pid = new Spawn(List.of(program, "20000", "30", "600"), environment).start();
        try {
            await().until(() -> reading(reader.read(), 1).memory().used() == 20_000 * MIB);
            Captured second = Captured.run(List.of(program, "5000", "30", "0"), environment, 60_000);

            assertThat(reading(reader.read(), 1).utilisation()).isEqualTo(30);
            assertThat(second.code()).isEqualTo(1);
            assertThat(second.stderr()).contains("CUDA out of memory");
        } finally {
            Processes.signal(pid, Processes.KILL);
            Processes.await(pid);
        }
        assertThat(reader.read()).isEqualTo(idle);
    }

    @Test
    void cardsThatACgroupKeepsClosedAreNotNumbered() {
        rig.set("0/denied", "");
        rig.set("1/uuid", "GPU-cc");

        Inventory inventory = reader().read();

        assertThat(inventory.devices()).extracting(Device::id, Device::key).containsExactly(tuple("0", "GPU-cc"));
        assertThat(inventory.hasFault()).isFalse();
    }

    @Test
    void pagesThatLinuxKeepsOnAGh200AreFreeUnlessSomethingUnseenComputes() {
        rig.set("0/name", "NVIDIA GH200 480GB");
        rig.set("0/used", 30_000);
        assertThat(reading(reader().read(), 0).memory()).isEqualTo(new Reading.Memory(81_920 * MIB, 0, 81_920 * MIB));

        rig.set("0/processes/" + Self.pid(), "3000 55");
        assertThat(reading(reader().read(), 0).memory().used()).isEqualTo(3000 * MIB);

        rig.set("pids", "hidden");
        assertThat(reading(reader().read(), 0).memory().used()).isEqualTo(33_000 * MIB);
    }
}
