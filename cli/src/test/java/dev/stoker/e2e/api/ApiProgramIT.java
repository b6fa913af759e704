package dev.stoker.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.model.Units;
import dev.stoker.os.Cores;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The Java API in programs of their own, which {@code java Demo.java} runs with the packaged jars. */
class ApiProgramIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    /** The shell words that run the body of a main method, which has {@code stoker} and a few helpers. */
    static String program(Sandbox box, String body) {
        box.write("Demo.java", """
                import dev.stoker.api.*;
                import java.nio.file.*;
                import java.time.*;
                import java.util.*;
                import java.util.concurrent.*;

                public class Demo {
                    record Answer(int value, Unit unit) implements java.io.Serializable {}
                    enum Unit { METRES }

                    static int square(int n) { return n * n; }
                    static void show(Object value) { System.out.println(value); }
                    static int hang(String file) throws Exception {
                        Files.writeString(Path.of(file), ProcessHandle.current().pid() + "\\n");
                        Thread.sleep(Duration.ofHours(1));
                        return 0;
                    }

                    public static void main(String[] arguments) throws Exception {
                        %s
                    }
                }
                """.formatted(body));
        return Shell.join(List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-Dgreeting=a \"b\" \\ #c",
                "-cp",
                Sandbox.PACKAGE + "/lib/*",
                "Demo.java"));
    }

    @Test
    void theOpeningExampleRunsOnGpusAndPrintsNothingOfItsOwn() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        gpus.set("0/used", 500);
        gpus.set("1/temperature", "N/A");

        Result run = run("""
                try (Stoker stoker = Stoker.open()) {
                  List<Integer> cores = stoker.cpus();
                  List<Gpu> gpus = stoker.gpus();
                  Optional<Gpu> best = stoker.bestGpu();
                  int a = stoker.onCpu(cores.getFirst(), () -> square(10));
                  int b = stoker.onCores(Math.min(2, cores.size()), () -> square(10));
                  String c = stoker.onGpu(0, () -> System.getenv("CUDA_VISIBLE_DEVICES"));
                  List<Integer> d = stoker.onGpus(List.of(0, 1), () -> square(10));
                  show(List.of(gpus, best, a, b, c, d));
                  show(List.of(best.get().freeMemory(), best.get().temperature(), best.get().power()));
                  show(stoker.onGpu(1, () -> new Answer(square(3), Unit.METRES)));
                  show(stoker.onGpu(1, () -> System.getProperty("greeting")));

                  Files.writeString(Path.of("gpus/1/used"), "900");
                  Files.writeString(Path.of("gpus/1/utilisation"), "42");
                  show(stoker.bestGpu().get().index());
                  BlockingQueue<Readings> readings = new LinkedBlockingQueue<>();
                  stoker.monitor(Duration.ofMillis(20), readings::add);
                  show(readings.take().gpus().get(1).utilisation());
                  try {
                    stoker.onGpu(2, () -> 1);
                  } catch (IllegalArgumentException e) {
                    show(e.getMessage());
                  }
                }
                """);

        assertThat(run.lines())
                .containsExactly(
                        "[[GPU 0 (Stand-in GPU), GPU 1 (Stand-in GPU)], Optional[GPU 1 (Stand-in GPU)], 100, 100, 0, [100, 100]]",
                        "[OptionalLong[" + 81_920 * Units.MIB + "], OptionalInt.empty, OptionalDouble[50.0]]",
                        "Answer[value=9, unit=METRES]",
                        "a \"b\" \\ #c",
                        "0",
                        "OptionalInt[42]",
                        "GPU 2 is not among those that this process may use: [0, 1]");
        assertThat(run.err()).isEmpty();
        Sandbox.until(() -> assertThat(box.processes()).isEmpty());
    }

    @Test
    void theHostKeepsItsCoresSignalsAndChildrenAndNeedNotClose() {
        int core = Cores.allowed().getLast();
        box.environment.put("LOG_LEVEL", "debug");

        Result run = box.shell("taskset -c " + core + " " + program(box, """
                Callable<List<String>> signals = () -> Files.readAllLines(Path.of("/proc/self/status")).stream()
                        .filter(line -> line.matches("Sig(Cgt|Ign).*")).toList();
                new ProcessBuilder("true").start().waitFor();
                List<String> before = signals.call();
                Stoker stoker = Stoker.open();
                show(List.of(stoker.cpus(), stoker.gpus(), stoker.bestGpu()));
                show(stoker.onGpu(0, () -> Runtime.getRuntime().availableProcessors()));
                show(stoker.submit(() -> square(4), TaskOptions.defaults().withNeeds(Needs.gpus(0))).join());
                stoker.lease(Needs.gpus(1).among(List.of(3)));
                stoker.monitor(Duration.ofSeconds(1), readings -> {});

                Process child = new ProcessBuilder("bash", "-c", "sleep 600 >/dev/null & echo $!; exit 7").start();
                long orphan = Long.parseLong(child.inputReader().readLine());
                show(child.waitFor());
                show(ProcessHandle.of(orphan).get().parent().equals(Optional.of(ProcessHandle.current())));
                show(before.equals(signals.call()));
                """)).succeeds();

        assertThat(run.lines())
                .containsExactly("[[" + core + "], [], Optional.empty]", "1", "16", "7", "false", "true");
        assertThat(run.err()).contains("WARNING: no GPU driver was found", "job 1 is stored");
    }

    @Test
    void ctrlCEndsWhatAThreadWaitsForAndLeavesWhatWasSubmitted() {
        box.environment.put("CUDA_VISIBLE_DEVICES", "0,1");
        Started demo = box.startShell("exec " + program(box, """
                Stoker stoker = Stoker.open();
                stoker.submit(() -> hang("submitted"), TaskOptions.defaults().withNeeds(Needs.gpus(0)));
                stoker.onGpu(0, () -> hang("awaited"));
                """));
        int submitted = Integer.parseInt(box.awaitLines("submitted", 1).getFirst());
        int awaited = Integer.parseInt(box.awaitLines("awaited", 1).getFirst());

        demo.signal(Processes.INT);
        demo.end();

        assertThat(List.of(submitted, awaited)).map(Sandbox::isAlive).containsExactly(true, false);
        assertThat(box.states("2")).containsExactly("cancelled");
    }

    private Result run(String body) {
        return box.shell(program(box, body)).succeeds();
    }
}
