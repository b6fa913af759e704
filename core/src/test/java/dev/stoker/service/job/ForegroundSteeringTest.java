package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stoker.model.Command;
import dev.stoker.service.SteeringFixture;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.run.Run;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.WorkRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ForegroundSteeringTest extends SteeringFixture {
    @Test
    void anInterruptedRunLeavesThoughItsJobHasGotMoreTasks() throws IOException {
        String line = "cd '" + root + "'; trap '' TERM; touch began{n}; until [ -e go ]; do sleep 0.02; done";
        JobRequest request = JobRequest.of(WorkRequest.of(new Command.Line(line), grid("n=1")), ON_CPU);
        try (Workspace own = workspace();
                Run run = Run.of(own, request, false)) {
            CompletableFuture<Void> running = CompletableFuture.runAsync(() -> run.execute(notes::add));
            try {
                await().until(() -> Files.exists(root.resolve("began1")));
                run.interrupt();
                await().until(() -> select(1).running().getFirst().stop() != null);
                add(1, "n=2");
            } finally {
                Files.createFile(root.resolve("go"));
            }
            await().until(running::isDone);
            running.join();
        }
        assertThat(states(1)).endsWith(" queued");
        assertThat(select(1).handle().status().whyWaiting()).contains("`stoker retry 1`");
    }
}
