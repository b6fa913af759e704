package dev.stoker.service.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Command;
import dev.stoker.model.JobSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.model.UsageException;
import dev.stoker.os.Handover;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.service.SteeringFixture;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A command that has missed the agent's answer, and submits again. */
class ReceiptsTest extends SteeringFixture {
    @AfterEach
    void forgetTheAgent() {
        System.clearProperty(Receipts.ASKED_AGENT);
    }

    @Test
    void itTellsTheSeedThatTheAgentHasDrawn() {
        JobRequest request = request(SettingValues.NONE
                .with(JobSettings.RANDOM, List.of("x=uniform(0,1)"))
                .with(JobSettings.SAMPLES, 2));
        storeInAgent(request);

        long seed = Submission.submit(workspace, request).spec().work().seed().orElseThrow();

        assertThat(notes)
                .filteredOn(note -> note.contains("--seed"))
                .hasSize(2)
                .allMatch(note -> note.endsWith(" " + seed));
        assertThat(workspace.jobs().count()).isOne();
    }

    @Test
    void itIsNotRefusedForWhatItsOwnJobHasChanged() {
        sweep("echo {n}", "n=1..3");
        JobRequest request = request(SettingValues.NONE.with(JobSettings.AFTER, List.of("last.2")));
        storeInAgent(request);

        assertThat(Submission.submit(workspace, request).id()).isEqualTo(2);
        assertThat(workspace.jobs().count()).isEqualTo(2);
        forgetTheAgent();
        assertThatThrownBy(() -> Submission.submit(workspace, request)).isInstanceOf(UsageException.class);
    }

    private static JobRequest request(SettingValues given) {
        return new JobRequest(
                WorkRequest.of(new Command.Line("echo {x}"), WorkRequest.Sweep.of(List.of(), null, given)),
                ON_CPU,
                given);
    }

    private void storeInAgent(JobRequest request) {
        new Handover(Self.pid(), Processes.stat(Self.pid()).orElseThrow().startTicks(), () -> true)
                .run(
                        new Self.Caller(root.toString(), Map.of(), 0),
                        () -> Submission.store(workspace, request, Submission.Mode.BACKGROUND)
                                .close());
        System.setProperty(Receipts.ASKED_AGENT, "true");
    }
}
