package dev.stoker.service.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Inputs;
import dev.stoker.model.JobSettings;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.service.WorkspaceFixture;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.run.Run;
import dev.stoker.source.InputBlock;
import dev.stoker.source.queue.Queue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResumptionTest extends WorkspaceFixture {
    @Test
    void theLinesOfAStreamKeepTheirEarlierResultsWhenTheirTransactionIsMadeAgain() throws IOException {
        Path lines = Files.writeString(root.resolve("lines"), "true 1\ntrue 2\n");
        WorkRequest work = WorkRequest.verbatimLines(lines.toString());
        JobRequest request = JobRequest.of(work, ON_CPU).with(JobSettings.RESUME, true);
        try (Workspace workspace = workspace()) {
            try (Run first = Run.of(workspace, request, false)) {
                first.execute(notes::add);
            }
            try (Submission second = Submission.store(workspace, request, Submission.Mode.FOREGROUND)) {
                Queue queue = workspace.queue();
                long job = second.job().id();
                Supplier<Boolean> append = () -> {
                    InputBlock block = new InputBlock(Inputs.Kind.LINES, 0, List.of("true 2", "true 3", "true 1"));
                    boolean open = queue.jobs().append(job, block, 3);
                    second.inherit(queue);
                    return open;
                };
                assertThatThrownBy(() -> queue.request(() -> {
                            append.get();
                            throw new StorageException("the disk is full");
                        }))
                        .hasMessage("the disk is full");
                assertThat(second.job().tasks()).isZero();

                assertThat(queue.request(append)).isTrue();

                assertThat(IntStream.range(0, 3)
                                .mapToObj(index ->
                                        queue.tasks().get(second.job(), index).state()))
                        .containsExactly(TaskState.SUCCEEDED, TaskState.QUEUED, TaskState.SUCCEEDED);
            }
        }
    }
}
