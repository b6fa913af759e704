package dev.stoker.service.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Goal;
import dev.stoker.model.JobSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.model.TaskState;
import dev.stoker.service.WorkspaceFixture;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.run.Run;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.WorkRequest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ResultsTest extends WorkspaceFixture {
    private static final Set<TaskState> ALL = EnumSet.allOf(TaskState.class);
    private static final List<String> FROM_LOGS = List.of("acc=acc: (\\S+)");

    private Workspace workspace;

    @BeforeEach
    void open() {
        workspace = workspace();
    }

    @AfterEach
    void close() {
        workspace.close();
    }

    @Test
    void storedMetricsSortAndRankLikeThoseInLogs() {
        JobHandle job =
                run("[ {x} = none ] || echo acc: {x}; [ {x} != 99 ]", "acc", "x=10,nan,9.5,none,-0.25,99,inf,10,0");

        for (List<String> metrics : List.of(List.<String>of(), FROM_LOGS)) {
            assertThat(page(job, new Query(ALL, metrics, List.of(), List.of(), "acc", false, null, 0)))
                    .containsExactly(4, 8, 2, 0, 7, 5, 6, 1, 3);
            assertThat(page(job, new Query(ALL, metrics, List.of(), List.of(), "acc", true, null, 0)))
                    .containsExactly(5, 0, 7, 2, 8, 4, 1, 6, 3);
            assertThat(page(job, new Query(ALL, metrics, List.of(), List.of(), null, false, null, 99)))
                    .containsExactly(0, 7, 2, 8, 4);
            assertThat(page(job, new Query(ALL, metrics, List.of(), List.of(), "acc", false, null, 1)))
                    .containsExactly(0);
            assertThat(page(job, new Query(ALL, metrics, List.of(), List.of(), null, false, new Goal("acc", false), 1)))
                    .containsExactly(4);
            assertThat(page(
                            job,
                            new Query(
                                    ALL, metrics, List.of("state=failed,succeeded"), List.of(), null, false, null, 2)))
                    .containsExactly(5, 0);
            assertThat(page(
                            job,
                            new Query(ALL, metrics, List.of("acc>0", "acc<=1e1"), List.of(), null, false, null, 0)))
                    .containsExactly(0, 2, 7);
        }
    }

    @Test
    void groupsJoinEqualNumbersAcrossJobsAndLeaveOutWhatFailed() {
        JobHandle first =
                run("echo acc: {acc0} {lr}; [ {acc0} != 100 ]", "acc", "lr=1e-3", "acc0=1000000000.1,1000000000.2,100");
        JobHandle second = run("echo acc: {acc0} {lr}", "acc", "lr=0.001", "acc0=1000000000.3");
        JobHandle diverged = run("echo acc: {acc0} {lr}", "acc", "lr=1", "acc0=nan,2e9");
        JobHandle other = run("echo acc: 2", "acc");
        Groups groups = new Groups(new Results(
                List.of(diverged, other, first, second, first),
                new Query(ALL, List.of(), List.of(), List.of("lr"), null, false, null, 0)));

        assertThat(groups.all())
                .extracting(group -> group.key() + " " + group.tasks() + " "
                        + group.metric("acc").mean() + " " + group.metric("acc").deviation() + " "
                        + group.metric("acc").count())
                .containsExactly("{lr=1e-3} 4 1000000000.2 0.1 3", "{lr=null} 1 2 null 1", "{lr=1} 2 nan nan 2");
        assertThat(groups.omission().orElseThrow()).contains("1 failed");
    }

    @Test
    void aReportedMetricMayHaveAParametersNameAndABareNameFindsWhatWasNotStored() {
        JobHandle job =
                run("echo '{\"lr\": 0.5}' >> \"$STOKER_METRICS\"; echo loss=3e-1, {lr}; echo loss=2e-1", "acc", "lr=1");
        Results results = new Results(
                List.of(job),
                new Query(ALL, List.of("loss"), List.of("metric_lr=.5", "lr=1"), List.of(), null, false, null, 0));
        List<String> seen = new ArrayList<>();
        results.visit(row -> {
            results.columns()
                    .metrics()
                    .forEach(column -> seen.add(column + "=" + results.columns().value(row, column)));
            return new History(results)
                    .visit(row, point -> seen.add(point.metric() + " " + point.step() + " " + point.value()));
        });

        assertThat(seen).containsExactly("acc=null", "metric_lr=0.5", "loss=0.2", "loss 1 0.3", "loss 2 0.2");
        assertThat(results.warnings()).anyMatch(warning -> warning.contains("has stored no value of acc"));
    }

    @Test
    void jobsThatDifferInWhatIsBestAreNotRankedByAGuess() {
        List<JobHandle> jobs = List.of(run("true", "acc"), run("true", "score"));

        assertThatThrownBy(
                        () -> new Results(jobs, new Query(ALL, List.of(), List.of(), List.of(), null, false, null, 1)))
                .hasMessageContaining("the jobs differ in what is best");
        assertThatThrownBy(() -> new Results(
                        jobs, new Query(ALL, List.of(), List.of("state=faild"), List.of(), null, false, null, 0)))
                .hasMessageContaining("'faild' is not a state");
    }

    private static List<Integer> page(JobHandle job, Query query) {
        ResultPages pages = new ResultPages();
        List<Integer> listed = new ArrayList<>();
        new Results(List.of(job), query).visit(row -> listed.add(row.task().id().index()));
        assertThat(pages.read(job.status(), pages.open(job.status(), query), 0, 100)
                        .rows())
                .extracting(row -> row.task().id().index())
                .isEqualTo(listed);
        return listed;
    }

    private JobHandle run(String line, String maximized, String... axes) {
        WorkRequest work = WorkRequest.of(
                new Command.Line(line),
                WorkRequest.Sweep.over(Stream.of(axes).map(Axis::parse).toList()));
        try (Run run = Run.of(
                workspace,
                JobRequest.of(work, ON_CPU.with(SettingValues.NONE.with(JobSettings.MAXIMIZE, maximized))),
                false)) {
            run.execute(notes::add);
            return new Inspector(workspace).job(run.job().reference());
        }
    }
}
