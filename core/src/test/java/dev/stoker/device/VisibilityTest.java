package dev.stoker.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VisibilityTest {
    private static final String CUDA = "CUDA_VISIBLE_DEVICES";
    private static final String ROCR = "ROCR_VISIBLE_DEVICES";
    private static final String HIP = "HIP_VISIBLE_DEVICES";
    private static final Device FIRST = device(Device.Kind.NVIDIA, "GPU-aa", "0");
    private static final Device SECOND = device(Device.Kind.NVIDIA, "GPU-bb", "1");
    private static final Device SLICE = device(Device.Kind.MIG, "MIG-cc", "0:2");
    private static final Device RADEON = device(Device.Kind.AMD, "GPU-00000000000000ff", "2");

    @Test
    void healthyCardsGoByIndexInBusOrder() {
        assertThat(Visibility.variables(List.of(SECOND, FIRST), machine(FIRST, SECOND)))
                .isEqualTo(Map.of(CUDA, "1,0", "CUDA_DEVICE_ORDER", "PCI_BUS_ID"));
        assertThat(Visibility.conflicting(List.of(FIRST))).isEmpty();
    }

    @Test
    void aFaultOnAnyCardSwitchesToUuids() {
        Inventory faulted = new Inventory(true, List.of(FIRST, SECOND), Map.of("GPU-aa", Reading.faulted("lost")));

        assertThat(Visibility.mask(List.of(SECOND), faulted)).isEqualTo("GPU-bb");
    }

    @Test
    void slicesAndTheCardsBesideThemGoByUuid() {
        assertThat(Visibility.mask(List.of(SLICE), machine(SLICE, SECOND))).isEqualTo("MIG-cc");
        assertThat(Visibility.mask(List.of(SECOND), machine(SLICE, SECOND))).isEqualTo("GPU-bb");
    }

    @Test
    void aTaskWithoutDevicesSeesNoGpu() {
        assertThat(Visibility.variables(List.of(), machine(FIRST))).isEqualTo(Map.of(CUDA, ""));
    }

    @Test
    void opaqueIdsSetNothingAndAssumedGpusGoByTheirName() {
        assertThat(Visibility.variables(List.of(Device.opaque("ID1")), Inventory.NO_DRIVER))
                .isEmpty();
        assertThat(Visibility.variables(List.of(Device.assumed("3")), Inventory.NO_DRIVER))
                .containsEntry(CUDA, "3");
    }

    @Test
    void amdCardsAreFilteredOnlyOnce() {
        assertThat(Visibility.variables(List.of(RADEON), machine(RADEON))).isEqualTo(Map.of(ROCR, "2"));
        assertThat(Visibility.conflicting(List.of(RADEON))).containsExactlyInAnyOrder(HIP, CUDA, "GPU_DEVICE_ORDINAL");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"''|''", "-1|''", "2,1|2,1", "0,2,-1,1|0,2", "GPU-aa|GPU-aa"})
    void anInheritedMaskIsReadAsCudaReadsIt(String value, String names) {
        Visibility.Mask mask =
                Visibility.inherited(Map.of(CUDA, value), machine(FIRST)).orElseThrow();

        assertThat(mask.choice().isAny()).isFalse();
        assertThat(String.join(",", mask.choice().names())).isEqualTo(names);
    }

    @Test
    void onlyTheVendorsOwnVariablesAreInherited() {
        assertThat(Visibility.inherited(Map.of(ROCR, "2"), machine(FIRST))).isEmpty();
        assertThat(Visibility.inherited(Map.of(ROCR, "2", HIP, "0"), machine(RADEON)))
                .contains(new Visibility.Mask(ROCR, DeviceChoice.gpus("2")));
        assertThat(Visibility.inherited(Map.of(HIP, "2", CUDA, "1"), machine(RADEON)))
                .contains(new Visibility.Mask(HIP, DeviceChoice.gpus("2")));
    }

    private static Device device(Device.Kind kind, String key, String id) {
        return new Device(kind, key, id, "", List.of(), Map.of());
    }

    private static Inventory machine(Device... devices) {
        return new Inventory(true, List.of(devices), Map.of());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"2,3|1|3", "2,3|1,0|3,2", "2,3|2,3|2,3", "2,3|5|''"})
    void hipCountsAmongTheGpusThatRocrLeaves(String rocr, String hip, String expected) {
        Map<String, String> environment = Map.of("ROCR_VISIBLE_DEVICES", rocr, "HIP_VISIBLE_DEVICES", hip);

        assertThat(Visibility.inherited(environment, machine(RADEON))
                        .map(mask -> String.join(",", mask.choice().names())))
                .contains(expected);
    }
}
