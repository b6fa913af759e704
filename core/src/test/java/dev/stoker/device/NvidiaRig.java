package dev.stoker.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.os.CFunction;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The folder that the stand-ins for NVML and nvidia-smi read. */
record NvidiaRig(Path folder) implements Rig {
    static final Path TESTING =
            Path.of(System.getProperty("stoker.project", ".."), "testing").toAbsolutePath();

    static Path compileLibrary(Path directory) {
        Optional<Path> gcc = OsPaths.program("gcc", Self.environment(), directory);
        assumeTrue(gcc.isPresent(), "gcc is not installed");
        Path library = directory.resolve("libnvidia-ml.so.1");
        Captured result = Captured.run(
                List.of(gcc.get().toString(), "-shared", "-fPIC", "-o", library.toString(), TESTING + "/nvml.c"),
                Self.environment(),
                120_000);
        assertThat(result.code()).as(result.stderr()).isZero();
        return library;
    }

    DeviceReader nvmlReader(Path library) {
        try (Arena arena = Arena.ofConfined()) {
            CFunction.libc("setenv")
                    .call(CFunction.string(arena, "STANDIN_GPUS"), CFunction.string(arena, OsPaths.text(folder)), 1);
        }
        return new NvmlReader(Nvml.load(library.toString()).orElseThrow());
    }

    DeviceReader smiReader() {
        return new SmiReader(TESTING.resolve("nvidia-smi"), environment());
    }

    Map<String, String> environment() {
        Map<String, String> environment = new HashMap<>(Self.javaEnvironment());
        environment.put("STANDIN_GPUS", OsPaths.text(folder));
        return environment;
    }

    void set(String file, Object value) {
        Rig.write(folder.resolve(file), value);
    }

    @Override
    public void addCard(int index, String model, long mebibytes) {
        set(index + "/name", model);
        set(index + "/memory", mebibytes);
    }

    @Override
    public void setReadings(int index, long usedMebibytes, long percent, long celsius, long watts) {
        set(index + "/used", usedMebibytes);
        set(index + "/utilisation", percent);
        set(index + "/temperature", celsius);
        set(index + "/power", watts);
    }

    @Override
    public void makeReadingsUnknown(int index) {
        List.of("memory", "utilisation", "temperature", "power").forEach(name -> set(index + "/" + name, "N/A"));
    }

    @Override
    public void addProcess(int index, long pid, long mebibytes) {
        set(index + "/processes/" + pid, mebibytes + " 0");
    }

    @Override
    public void addForeignProcess(int index, long mebibytes) {
        addProcess(index, Self.pid(), mebibytes);
        set("pids", "foreign");
    }

    @Override
    public void lose(int index) {
        set(index + "/lost", "");
    }
}
