package dev.stoker.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Json;
import dev.stoker.model.Device;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ProbeTest {
    @TempDir
    static Path libraries;

    private NvidiaRig rig;
    private Process probe;

    @BeforeAll
    static void compile() {
        NvidiaRig.compileLibrary(libraries);
    }

    @BeforeEach
    void addCard(@TempDir Path folder) {
        rig = new NvidiaRig(folder);
        rig.addCard(0, "Only", 1024);
    }

    @AfterEach
    void stop() throws InterruptedException {
        if (probe != null) {
            probe.destroyForcibly().waitFor();
        }
    }

    @Test
    void findsTheLibraryAndAnswersEachRequestAfresh() throws IOException {
        start();
        assertThat(InventoryJson.inventory(reply()).devices())
                .extracting(Device::model)
                .containsExactly("Only");

        rig.lose(0);
        ask();
        assertThat(InventoryJson.inventory(reply()).hasFault()).isTrue();
    }

    @Test
    void passesOnWhyTheDriverCannotStart() throws IOException {
        rig.set("init-error", 9);
        start();

        assertThat(reply().string("error")).isEqualTo("Driver Not Loaded, NVML error 9");
    }

    @Test
    void leavesWithItsParentEvenWhileTheDriverHangs() throws IOException, InterruptedException {
        start();
        reply();
        rig.set("hang", "");
        ask();
        probe.getOutputStream().close();

        assertThat(probe.waitFor(30, TimeUnit.SECONDS)).isTrue();
    }

    private void start() throws IOException {
        ProcessBuilder builder = new ProcessBuilder(Self.java(Probe.class.getName()));
        builder.environment().put("STANDIN_GPUS", rig.folder().toString());
        builder.environment().put("LD_LIBRARY_PATH", libraries.toString());
        probe = builder.start();
        ask();
    }

    private void ask() throws IOException {
        probe.getOutputStream().write(0);
        probe.getOutputStream().flush();
    }

    private Json reply() {
        return Json.parse(probe.inputReader()
                .lines()
                .filter(line -> line.startsWith("{"))
                .findFirst()
                .orElseThrow());
    }
}
