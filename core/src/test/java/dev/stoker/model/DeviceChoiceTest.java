package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceChoiceTest {
    @Test
    void gpusAreIndicesRangesAndUuids() {
        assertThat(DeviceChoice.gpus("07, 0-2,GPU-ab-12,MIG-GPU-ab/1/0").names())
                .containsExactly("7", "0", "1", "2", "GPU-ab-12", "MIG-GPU-ab/1/0");
    }

    @Test
    void idsAreOpaque() {
        assertThat(DeviceChoice.ids("0-2,07")).isEqualTo(new DeviceChoice(DeviceChoice.Kind.IDS, List.of("0-2", "07")));
    }

    @Test
    void aMaskEndsAtItsFirstInvalidEntry() {
        assertThat(DeviceChoice.mask("2,0,-1,1").names()).containsExactly("2", "0");
    }

    @Test
    void anEmptyMaskAllowsNoDevice() {
        assertThat(DeviceChoice.mask("")).isEqualTo(new DeviceChoice(DeviceChoice.Kind.GPUS, List.of()));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"0,,1|empty entry", "0-2,01|twice", "3-1|not a GPU", "a|--ids", "0-9999|4096"})
    void aMistakeIsExplained(String list, String advice) {
        assertThatThrownBy(() -> DeviceChoice.gpus(list))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(advice);
    }
}
