package dev.stoker.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.pool.PoolFixture;
import dev.stoker.e2e.support.RayCluster;
import dev.stoker.e2e.support.Started;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A function on its way from a program through a lab's queue to a real Ray, and back. */
class ApiRayIT extends PoolFixture {
    @Test
    void aSubmittedFunctionRunsInAJobOfRays() {
        try (RayCluster ray = new RayCluster(network)) {
            openQueue();
            Started demo = network.start(box, "exec " + ApiProgramIT.program(box, """
                    try (Stoker stoker = Stoker.open()) {
                      int n = 7;
                      show(stoker.submit(() -> List.of(
                          new Answer(square(n), Unit.METRES),
                          System.getenv("CUDA_VISIBLE_DEVICES").matches("[01]"),
                          System.getenv().containsKey("PGPASSWORD"),
                          Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString())).join());
                      try {
                        stoker.map(List.of(1), item -> {
                          System.out.println("last words");
                          Runtime.getRuntime().halt(9);
                          return item;
                        });
                      } catch (TaskFailedException e) {
                        show(e.getMessage());
                      }
                      show(stoker.onGpu(0, () -> Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString()));
                    }
                    """));
            start("pool ray --max-agents 1 --ray-address " + RayCluster.ADDRESS + " " + withPassword());
            List<String> lines = demo.finish().succeeds().lines();

            // Ray has a pid namespace of its own, and onGpu stays here.
            String here = box.shell("readlink /proc/self/ns/pid").out().strip();
            assertThat(lines.getFirst())
                    .startsWith("[Answer[value=49, unit=METRES], true, false, pid:[")
                    .doesNotContain(here);
            assertThat(lines)
                    .endsWith("task 2.0 failed with exit 9; `stoker logs 2.0` shows its output", "  last words", here);
            assertThat(ray.jobs()).hasSize(1);
            assertThat(box.work.resolve(".stoker")).isEmptyDirectory();
        }
    }
}
