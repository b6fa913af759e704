package dev.stoker.device;

import dev.stoker.json.Json;
import dev.stoker.os.ChildJvm;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;

/**
 * The child process that talks to the driver, so that a call that hangs or crashes takes nothing else with it. For
 * each byte on its stdin it writes a line of JSON to stdout.
 */
public final class Probe {
    private Probe() {}

    public static void main(String[] arguments) throws IOException {
        // A call that never returns must not keep this process once its parent has gone.
        BlockingQueue<Integer> requests = new LinkedBlockingQueue<>();
        Thread.ofPlatform().daemon().start(() -> answer(requests));
        for (int request = System.in.read(); request >= 0; request = System.in.read()) {
            requests.add(request);
        }
        killHelpers(ProcessHandle.current().pid());
        Runtime.getRuntime().halt(0);
    }

    /** An nvidia-smi that hangs has a session of its own, and would outlive the probe. */
    static void killHelpers(long probe) {
        ProcessHandle.of(probe).stream().flatMap(ProcessHandle::descendants).forEach(ProcessHandle::destroyForcibly);
    }

    /** The reader for the installed driver, not yet started. Looking for it makes no driver call. */
    static Optional<Supplier<DeviceReader>> installedReader() {
        Optional<Nvml> nvml = Nvml.installed();
        if (nvml.isPresent()) {
            return Optional.of(() -> new NvmlReader(nvml.get()));
        }
        Optional<Path> smi = OsPaths.program("nvidia-smi", Self.environment(), Path.of("/"));
        if (smi.isPresent()) {
            return Optional.of(() -> new SmiReader(smi.get(), Self.environment()));
        }
        AmdReader amd = new AmdReader(Path.of("/sys"));
        return amd.hasGpus() ? Optional.of(() -> amd) : Optional.empty();
    }

    private static void answer(BlockingQueue<Integer> requests) {
        try {
            DeviceReader reader = installedReader()
                    .orElseThrow(() -> new DriverException("it has been removed"))
                    .get();
            while (true) {
                requests.take();
                ChildJvm.reply(InventoryJson.of(reader.read()));
            }
        } catch (InterruptedException | RuntimeException e) {
            ChildJvm.reply(new Json().put("error", String.valueOf(e.getMessage())));
            Runtime.getRuntime().halt(1);
        }
    }
}
