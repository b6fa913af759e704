package dev.stoker.pause;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class HazardsTest {
    private static final String UVM = "205000000-205200000 rw-s 205000000 00:05 871 /dev/nvidia-uvm\n";
    private static final String PYTORCH = UVM + "7f00-7f10 r-xp 00000000 08:01 12 /env/nvidia/nccl/lib/libnccl.so.2\n";

    @Test
    void anOrdinaryTrainingLoadsNcclAndMapsTheDeviceOnce() {
        assertThat(Hazards.in(PYTORCH, List.of("python", "pt_autograd_0", "cuda-EvtHandlr"), 1))
                .isEmpty();
        assertThat(Hazards.in(UVM + UVM, List.of("solver"), 2)).isEmpty();
    }

    @Test
    void eachSignIsNamed() {
        assertThat(Hazards.in(PYTORCH, List.of("python", "pt_nccl_watchdg"), 1).orElseThrow())
                .contains("NCCL");
        assertThat(Hazards.in(PYTORCH, List.of("python"), 2).orElseThrow()).contains("NCCL");
        assertThat(Hazards.in("7f00-7f10 rw-s 0 00:19 3 /dev/shm/nccl-Ab12 (deleted)\n", List.of(), 1)
                        .orElseThrow())
                .contains("NCCL");
        assertThat(Hazards.in(PYTORCH + UVM, List.of("python"), 1).orElseThrow())
                .contains("managed memory");
        assertThat(Hazards.in("7f00-7f10 rw-s 0 00:19 3 /dev/shm/cuda.shm.3e8.1.1\n", List.of(), 1)
                        .orElseThrow())
                .contains("between processes");
    }
}
