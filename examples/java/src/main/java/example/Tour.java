package example;

import dev.stoker.api.Command;
import dev.stoker.api.Gpu;
import dev.stoker.api.Job;
import dev.stoker.api.Lease;
import dev.stoker.api.Needs;
import dev.stoker.api.Stoker;
import dev.stoker.api.TaskOptions;
import dev.stoker.api.TaskResult;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Uses each part of the API once. Without GPUs, run it with CUDA_VISIBLE_DEVICES=0,1. */
public final class Tour {
    private Tour() {}

    record Trial(int seed, double loss) implements Serializable {}

    public static void main(String[] arguments) throws Exception {
        try (Stoker stoker = Stoker.open()) {
            List<Integer> gpus = stoker.gpus().stream().map(Gpu::index).toList();
            int best = stoker.bestGpu().orElseThrow().index();

            System.out.println("on a core: " + stoker.onCpu(stoker.cpus().getFirst(), () -> square(10)));
            System.out.println("on the best GPU: " + stoker.retry(() -> stoker.onGpu(best, () -> square(11))));
            System.out.println("each GPU: " + stoker.onGpus(gpus, () -> System.getenv("CUDA_VISIBLE_DEVICES")));
            System.out.println("mapped: " + stoker.map(List.of(1, 2, 3), Tour::square));

            TaskOptions options = TaskOptions.defaults().withRetries(2).withTimeout(Duration.ofMinutes(10));
            CompletableFuture<Trial> trial = stoker.submit(() -> train(4), options);
            Job sweep = stoker.submit(Command.shell("echo {seed}").withParameter("seed", List.of(1, 2)));
            System.out.println("submitted: " + trial.join());
            System.out.println("swept: " + sweep.results().join().stream().map(TaskResult::state).toList());

            try (Lease lease = stoker.lease(Needs.gpus(1))) {
                System.out.println("leased: " + lease.gpus().size() + " GPU");
            }
        }
    }

    private static int square(int number) {
        return number * number;
    }

    private static Trial train(int seed) {
        return new Trial(seed, 1.0 / seed);
    }
}
