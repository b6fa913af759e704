package dev.stoker.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Device;
import dev.stoker.os.Disk;
import dev.stoker.os.Self;
import org.junit.jupiter.api.Test;

class AmdReaderTest extends ReaderContract<AmdRig> {
    @Override
    AmdRig newRig() {
        return new AmdRig(folder);
    }

    @Override
    AmdReader reader() {
        return new AmdReader(folder);
    }

    @Test
    void aCpuNodeIsNoGpu() {
        assertThat(reader().hasGpus()).isTrue();
        assertThat(new AmdReader(new AmdRig(folder.resolve("cpu-only")).sys()).hasGpus())
                .isFalse();
        assertThat(new AmdReader(folder.resolve("absent")).hasGpus()).isFalse();
    }

    @Test
    void keysAreTheUuidsOfRocm() {
        rig.setUniqueId(0, "18446744073709551614");
        rig.setUniqueId(1, "255");

        assertThat(reader().read().devices())
                .allMatch(device -> device.kind() == Device.Kind.AMD)
                .extracting(Device::key)
                .containsExactly("GPU-fffffffffffffffe", "GPU-00000000000000ff");
    }

    @Test
    void cardsWithoutAUniqueIdAreToldApartByTheirPlace() {
        rig.setUniqueId(0, "0");
        rig.setUniqueId(1, "0");

        assertThat(reader().read().devices()).extracting(Device::key).containsExactly("amd:0:256", "amd:0:512");
    }

    @Test
    void readsPowerUnderItsOtherName() {
        Disk.discard(rig.card(0).resolve("hwmon/hwmon3/power1_average"));
        Rig.write(rig.card(0).resolve("hwmon/hwmon3/power1_input"), 140_000_000);

        assertThat(reading(reader().read(), 0).power()).isEqualTo(140_000);
    }

    @Test
    void readsNearCores() {
        Rig.write(rig.card(1).resolve("local_cpulist"), "4-6,12");

        assertThat(reader().read().devices().get(1).nearCpus()).containsExactly(4, 5, 6, 12);
    }

    @Test
    void aProcessThatHasOnlyOpenedACardDoesNotUseIt() {
        rig.addProcess(0, Self.pid(), 0);

        assertThat(reading(reader().read(), 0).processes()).isEmpty();
    }
}
