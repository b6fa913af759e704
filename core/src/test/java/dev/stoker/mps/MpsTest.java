package dev.stoker.mps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Needs;
import dev.stoker.model.TaskId;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MpsTest {
    private static final List<Device> GPU =
            List.of(new Device(Device.Kind.NVIDIA, "GPU-1", "1", "", List.of(), Map.of()));
    private static final Needs PACKED = Needs.ONE_DEVICE.withVram(Units.GIB);
    private static final Attempt ATTEMPT = new Attempt(
            1,
            new TaskId(1, 0),
            1,
            0,
            new Attempt.Location(
                    "host",
                    new Booking(List.of("GPU-1"), 0, Units.GIB, List.of(), 0),
                    List.of("1"),
                    0,
                    new KeeperId("", 2, 3, 4),
                    ""),
            "log",
            null,
            null);

    private final List<String> notices = new ArrayList<>();
    private final Path directory;
    private final Map<String, String> installed;

    MpsTest(@TempDir Path directory) {
        this.directory = directory;
        installed = Map.of("PATH", directory.toString());
    }

    @BeforeEach
    void install() throws IOException {
        assumeFalse(Files.exists(Path.of("/tmp/nvidia-mps")) || Files.exists(Path.of("/usr/local/nvidia")));
        Files.createFile(
                directory.resolve("nvidia-cuda-mps-control"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    @Test
    void eachObstacleIsNamed() {
        assertThat(Mps.obstacle(GPU, PACKED, installed)).isEmpty();
        assertThat(Mps.obstacle(GPU, Needs.ONE_DEVICE.withThousandths(250), installed))
                .isEmpty();
        assertThat(Mps.obstacle(GPU, PACKED.withThousandths(0), installed)).hasValue("the tasks use no GPU");
        assertThat(Mps.obstacle(GPU, PACKED.withThousandths(2000), installed)).hasValue("each task takes several GPUs");
        assertThat(Mps.obstacle(List.of(Device.opaque("a")), PACKED, installed)).hasValue("there is no NVIDIA GPU");
        assertThat(Mps.obstacle(GPU, Needs.ONE_DEVICE, installed).orElseThrow()).contains("--vram");
        assertThat(Mps.obstacle(GPU, PACKED, Map.of(Mps.PIPES, "/run/mps")).orElseThrow())
                .contains(Mps.PIPES);
    }

    @Test
    void aMissingProgramIsToldOfOnce() {
        Mps mps = new Mps(directory, notices::add);
        Map<String, String> bare = Map.of("PATH", directory.resolve("empty").toString());
        assertThat(mps.join(ATTEMPT, GPU, PACKED, bare, Inventory.NO_DRIVER)).isEmpty();
        assertThat(Mps.obstacle(GPU, PACKED, bare)).contains("nvidia-cuda-mps-control is not installed");
    }

    @Test
    void aBoardTooDeepForASocketMeansNoMps() {
        Mps mps = new Mps(directory.resolve("x".repeat(80)), notices::add);
        Client client =
                mps.join(ATTEMPT, GPU, PACKED, installed, Inventory.NO_DRIVER).orElseThrow();
        assertThat(client.admission(Moment.now())).hasValue(Map.of());
        assertThat(notices).singleElement().asString().contains("shorten STOKER_BOARD");
    }

    @Test
    void aJobThatATaskSubmitsInheritsNoPrivateDaemon() {
        Map<String, String> own = new Daemon(directory, "GPU-1").variables();
        own.put(Mps.MEMORY_LIMIT, "0=1M");
        assertThat(Mps.withoutPrivateDaemon(own)).containsOnlyKeys("CUDA_VISIBLE_DEVICES");
        assertThat(Mps.withoutPrivateDaemon(Map.of(Mps.PIPES, "/run/mps"))).containsOnlyKeys(Mps.PIPES);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | torch.AcceleratorError: CUDA error: an illegal memory access was encountered
            true  | RuntimeError: CUDA error: device-side assert triggered
            true  | RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED
            true  | cuInit(0) failed -> CUDA_ERROR_MPS_SERVER_NOT_READY
            true  | the remote procedural call between the MPS server and the MPS client failed
            true  | INTERNAL: Failed to complete all kernels: CUDA_ERROR_LAUNCH_FAILED
            false | RuntimeError: CUDA error: out of memory
            false | ValueError: expected a tensor on device cuda:0
            false | TypeError: json.dumps client is not serializable
            """)
    void aLogTellsAGpuFaultFromATasksOwnError(boolean fault, String line) throws IOException {
        Path log = Files.writeString(directory.resolve("log"), line + "\n" + "frame\n".repeat(100));
        assertThat(Symptoms.showsFault(log.toString())).isEqualTo(fault);
    }
}
