package dev.stoker.device;

import static dev.stoker.model.Units.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.os.Marks;
import dev.stoker.os.Self;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SmiReaderTest extends NvidiaContract {
    private static final String H100 =
            "0, GPU-aa, NVIDIA H100 80GB HBM3, 00000000:00:09.0, 81559, 19818, 61263, 100, 59, 631.95, Default, Disabled";

    @Override
    DeviceReader reader() {
        return rig.smiReader();
    }

    @Test
    void readsTheRowOfARealCard() {
        Reading reading = reading(readRows(H100, ""), 0);

        assertThat(reading.memory()).isEqualTo(new Reading.Memory(81_559 * MIB, 19_818 * MIB, 61_263 * MIB));
        assertThat(reading.power()).isEqualTo(631_950);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "N/A",
                "[Not Supported]",
                "[Insufficient Permissions]",
                "[Unknown Error]",
                "[Requested functionality has been deprecated]",
                "ERR!",
                ""
            })
    void anyCellThatIsNoNumberIsUnknown(String cell) {
        Inventory inventory = readRows("0, GPU-aa, NVIDIA GB10, 00000000:00:09.0" + (", " + cell).repeat(8), "");

        assertThat(reading(inventory, 0)).isEqualTo(Reading.UNKNOWN);
    }

    @Test
    void aProcessWithoutAPidKeepsItsReportedName() {
        Inventory inventory = readRows(H100, "GPU-aa, [Insufficient Permissions], 15690, ./my \"burn\", é");

        assertThat(reading(inventory, 0).processes())
                .containsExactly(new Reading.GpuProcess(0, 15_690 * MIB, Marks.NONE, null, "./my \"burn\", é"));
    }

    @Test
    void outputWithoutRowsIsAFailureAndNotAMachineWithoutGpus() {
        assertThatThrownBy(() -> readRows("Something else entirely", ""))
                .isInstanceOf(DriverException.class)
                .hasMessageContaining("Something else entirely");
    }

    @Test
    void aCrashIsAFailure() {
        rig.set("segfault", "");

        assertThatThrownBy(() -> reader().read())
                .isInstanceOf(DriverException.class)
                .hasMessageContaining("139");
    }

    private Inventory readRows(String gpus, String processes) {
        rig.set("gpu", gpus);
        rig.set("compute-apps", processes);
        rig.set("replay", "#!/bin/sh\nquery=${1%%=*}\nexec cat \"${0%/*}/${query#--query-}\"");
        Path program = folder.resolve("replay");
        assertThat(program.toFile().setExecutable(true)).isTrue();
        return new SmiReader(program, Self.environment()).read();
    }
}
