package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.IntStream;

/** Gives a sandbox the stand-in GPUs of testing/, and its tasks two scripts that use them. */
public final class StandInGpus {
    private static final Path TESTING = Sandbox.PROJECT.resolve("testing");

    private final Sandbox box;

    /** How Stoker reads the GPUs. */
    public enum Driver {
        NVML,
        SMI
    }

    /**
     * {@code ./occupy MIB PERCENT NAME} adds its mask to the file NAME.started and keeps the memory until the gate
     * NAME or NAME.TASK opens. {@code ./gpu-task} is that of testing/.
     */
    public StandInGpus(Sandbox box, Driver driver, int count) {
        this.box = box;
        box.environment.put("STANDIN_GPUS", box.work.resolve("gpus").toString());
        IntStream.range(0, count).forEach(index -> box.write("gpus/" + index + "/name", "Stand-in GPU"));
        box.write("occupy", """
                #!/bin/bash
                ./gpu-task "$1" "$2" 600 &
                until compgen -G "gpus/*/processes/$!" >/dev/null; do kill -0 $! || exit 1; sleep 0.02; done
                echo "$CUDA_VISIBLE_DEVICES" >>"$3.started"
                until [[ -e $3 || -e $3.$STOKER_TASK ]]; do sleep 0.05; done
                kill $!; wait
                """);
        box.shell("chmod +x occupy; ln -s " + Shell.quote(TESTING + "/gpu-task") + " .")
                .succeeds();
        if (driver == Driver.SMI) {
            box.environment.merge("PATH", TESTING.toString(), (path, first) -> first + ":" + path);
        } else {
            assumeTrue(box.shell("type gcc").code() == 0, "gcc is not installed");
            box.shell("gcc -shared -fPIC -o gpus/libnvidia-ml.so.1 " + Shell.quote(TESTING + "/nvml.c"))
                    .succeeds();
            box.environment.put("LD_LIBRARY_PATH", box.work.resolve("gpus").toString());
        }
    }

    public void set(String file, Object value) {
        Path target = box.work.resolve("gpus/" + file);
        try {
            Files.createDirectories(target.getParent());
            Files.move(box.write("next-value", value + "\n"), target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void unset(String file) {
        assertThat(Disk.discard(box.work.resolve("gpus/" + file))).isTrue();
    }

    /** Starts a process outside Stoker on a GPU. */
    public Started outsider(int gpu, int mebibytes, int percent) {
        Started process =
                box.startShell("CUDA_VISIBLE_DEVICES=%d exec ./gpu-task %d %d 600".formatted(gpu, mebibytes, percent));
        box.awaitLines("gpus/" + gpu + "/processes/" + process.pid(), 1);
        return process;
    }
}
