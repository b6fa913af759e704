package dev.stoker.container;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stoker.model.Device;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.Marks;
import dev.stoker.os.Self;
import dev.stoker.process.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The PATH is the test's own folder, so no real runtime is ever called. */
class ImageTest {
    private static final Map<String, String> AT_HOME = Map.of("HOME", "/home/user");

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "lab/trainer:1.2, lab/trainer:1.2",
        "docker://trainer, trainer",
        "src, src",
        "~/a.sif, /home/user/a.sif",
        "/b/../a, /a",
        "a.sif, ./a.sif",
        "src/, ./src"
    })
    void aPathIsToldFromAName(String typed, String meant) {
        assertThat(resolve(typed, "").name()).isEqualTo(meant.replace("./", Self.directory() + "/"));
    }

    @ParameterizedTest
    @CsvSource({
        "--privileged, '', neither a file nor",
        "two words, '', neither a file nor",
        "trainer, lxc, '--runtime is apptainer, singularity'",
        "a.sif, docker, is a path",
        "trainer, apptainer, apptainer pull image.sif docker://trainer",
        "oras://a/b.sif, '', apptainer pull image.sif oras://a/b.sif"
    })
    void whatNoMachineCouldRunIsRefused(String typed, String runtime, String cause) {
        assertThatThrownBy(() -> resolve(typed, runtime))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        /data       | source=/data,destination=/data
        ~/x:/in:ro  | source=/home/user/x,destination=/in,ro
        /at:10/x:rw | source=/at:10/x,destination=/at:10/x
        /a,"b:/in   | "source=/a,""b",destination=/in
        """)
    void aMountKeepsItsPathWhenItIsStored(String typed, String fields) {
        assertThat(Mount.parse(Mount.parse(typed, AT_HOME).typed(), Map.of()).option())
                .isEqualTo("--mount=type=bind," + fields);
    }

    @Test
    void aTrialNamesWhatIsMissing() throws IOException {
        String file = Files.createFile(folder.resolve("a.sif")).toString();
        assertRefused(folder + "/b.sif", List.of(), "there is no such file");
        assertRefused(file, List.of(), "there is no apptainer or singularity on the PATH");
        assertRefused("trainer", List.of(), "there is no podman or docker on the PATH");

        install("singularity", "echo 'FATAL: no user namespaces' >&2; exit 255");
        assertRefused(file, List.of(folder + "/data"), "there is no " + folder + "/data for --mount");
        assertRefused(file, List.of(), "did not start: FATAL: no user namespaces");
        assertRefused("trainer", List.of(), "apptainer pull");
        install("apptainer", "echo started");
        assertRefused(file, List.of(), "variables do not reach");

        install("docker", "case $1 in run) echo started; echo has variables ;; ps) ;; *) echo answer: ;; esac");
        assertRefused("trainer", List.of(), "Is it remote");
    }

    @Test
    void eachRuntimeIsGivenTheTasksGpusAndNoOthers() {
        List<Device> two = List.of(gpu(Device.Kind.NVIDIA, "GPU-c", "2"), gpu(Device.Kind.NVIDIA, "GPU-d", "3"));
        List<Device> amd = List.of(gpu(Device.Kind.AMD, "amd:1", "1"));
        Engine docker = new Engine(Path.of("/docker"), false, Set.of());
        Apptainer apptainer = new Apptainer(Path.of("/apptainer"));

        assertThat(arguments(docker, two, "2,3"))
                .contains("--gpus=\"device=GPU-c,GPU-d\"", "--env=CUDA_VISIBLE_DEVICES=0,1")
                .noneMatch(word -> word.startsWith("--env=NVIDIA"));
        assertThat(arguments(docker, List.of(gpu(Device.Kind.MIG, "MIG-a", "0:1")), "MIG-a"))
                .contains("--gpus=device=MIG-a", "--env=CUDA_VISIBLE_DEVICES=MIG-a");
        assertThat(arguments(docker, List.of(), ""))
                .contains("--env=NVIDIA_VISIBLE_DEVICES=void", "--env=CUDA_VISIBLE_DEVICES=")
                .noneMatch(word -> word.startsWith("--gpus"));
        assertThat(arguments(docker, amd, "")).contains("--device=/dev/kfd", "--device=/dev/dri");
        assertThat(arguments(new Engine(Path.of("/podman"), true, Set.of()), two, "2,3"))
                .contains(
                        "--device=nvidia.com/gpu=GPU-c",
                        "--device=nvidia.com/gpu=GPU-d",
                        "--env=CUDA_VISIBLE_DEVICES=0,1");
        assertThat(arguments(apptainer, two, "2,3")).contains("--nv", "APPTAINERENV_CUDA_VISIBLE_DEVICES=2,3");
        assertThat(arguments(apptainer, amd, "")).contains("--rocm").doesNotContain("--nv");
    }

    @ParameterizedTest
    @CsvSource({
        "docker, false, --user=UID:",
        "docker, true, --user=0:0",
        "podman, false, --user=UID:",
        "podman, true, --userns=keep-id"
    })
    void anEnginesContainerWritesAsTheUserAndGetsNothingOfTheHostsSoftware(String name, boolean rootless, String user) {
        assertThat(arguments(new Engine(Path.of("/" + name), rootless, Set.of()), List.of(), ""))
                .anyMatch(word -> word.startsWith(user.replace("UID", "" + Self.uid())))
                .contains(
                        "--env=TOKEN",
                        "--mount=type=bind,source=/logs,destination=/logs",
                        Mount.of(folder.toString()).option())
                .doesNotContain("--env=PATH", "--env=CONDA_PREFIX");
    }

    @Test
    void dockersExitWithoutItsDaemonIsToldFromATasksExit() throws IOException {
        install("docker", "exit 1");
        assertThat(guarded()).isEqualTo(125);
        install("docker", "[ $1 != run ]");
        assertThat(guarded()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"1, false", "125, true", "126, true", "127, true", "255, true"})
    void anExitThatMayBeTheRuntimesBringsANewTrial(int code, boolean again) throws IOException {
        install("apptainer", "echo started; echo has variables");
        Policy policy = Policy.DEFAULT.with(JobSettings.IMAGE, folder.toString());
        ImageTrial trial = new ImageTrial(
                Image.of(policy), folder.toString(), Map.of("PATH", folder.toString()), List.of(), false);
        trial.run();
        ImageWatch watch = new ImageWatch();
        await().until(() -> watch.obstacle(policy, () -> trial).isEmpty());
        install("apptainer", "exit 255");

        watch.taskEnded(new Outcome.Exited(code));

        assertThat(watch.obstacle(policy, () -> trial).isPresent()).isEqualTo(again);
        await().until(() -> watch.obstacle(policy, () -> trial).isEmpty()
                || !watch.failure().isEmpty());
    }

    private int guarded() {
        return Captured.run(
                        Guard.around(folder.resolve("docker"), "name", Marks.fresh(), List.of("run")),
                        Map.of(),
                        Units.MINUTE)
                .code();
    }

    private List<String> arguments(ContainerRuntime runtime, List<Device> devices, String mask) {
        Map<String, String> environment =
                Map.of("TOKEN", "t", "PATH", "/bin", "CONDA_PREFIX", "/conda", "NVIDIA_VISIBLE_DEVICES", "all");
        Map<String, String> variables = Map.of(
                "CUDA_VISIBLE_DEVICES",
                mask,
                "STOKER_METRICS",
                "/logs/0.jsonl",
                "CUDA_MPS_PIPE_DIRECTORY",
                folder.toString());
        return new ContainerLauncher(runtime, resolve("trainer", ""), new Origin("/code", "/code", 0, "", false, ""))
                .enclose(List.of("fit"), environment, new Launcher.Place(1, devices, List.of(), variables));
    }

    private void assertRefused(String name, List<String> mounts, String cause) {
        ImageTrial trial = new ImageTrial(
                new Image(name, "", mounts, List.of()),
                folder.toString(),
                Map.of("PATH", folder.toString()),
                List.of(),
                false);
        assertThatThrownBy(trial::run).isInstanceOf(UsageException.class).hasMessageContainingAll(name, cause);
    }

    private void install(String name, String script) throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(folder.resolve(name), "#!/bin/sh\n" + script),
                PosixFilePermissions.fromString("rwx------"));
    }

    private static Image resolve(String name, String runtime) {
        return Image.of(Image.resolve(
                Policy.DEFAULT.with(JobSettings.IMAGE, name).with(JobSettings.RUNTIME, runtime), AT_HOME));
    }

    private static Device gpu(Device.Kind kind, String key, String id) {
        return new Device(kind, key, id, "", List.of(), Map.of());
    }
}
