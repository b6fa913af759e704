package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Attempt;
import dev.stoker.model.Command;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.SettingValues;
import dev.stoker.model.StopReason;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.model.Where;
import dev.stoker.service.SteeringFixture;
import dev.stoker.service.submit.WorkRequest;
import dev.stoker.source.queue.Transitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineTest extends SteeringFixture {
    @Test
    void aFailedTaskSkipsOnlyItsOwnFollowersAndRetryingItFreesThem() {
        long train = sweep("train {seed}", "seed=1..4");
        run(train, 0, 0);
        long eval = follow(train, "eval {seed}");
        long plot = follow(eval, "plot {seed}");
        run(train, 1, 1);
        finish(start(train, 2), new Outcome.Stopped(StopReason.PRUNED));

        assertThat(commands(plot)).containsExactly("plot 1", "plot 2", "plot 3", "plot 4");
        assertThat(states(plot)).isEqualTo("queued skipped pruned queued");
        assertThat(ready(eval)).containsExactly(0);
        assertThat(ready(plot)).isEmpty();
        assertThat(why("2.1")).isEqualTo("it follows task 1.1, which has failed");
        assertThat(why("2.3")).isEqualTo("it follows task 1.3, which is queued");
        assertThat(retry(select(eval))).isZero();
        assertThat(notes).anyMatch(note -> note.startsWith("task 2.1 stays skipped"));

        retry(select("1.1"));
        assertThat(states(plot)).isEqualTo("queued queued pruned queued");
        assertThat(ready(eval)).containsExactly(0);
        run(train, 1, 0);
        assertThat(ready(eval)).containsExactly(0, 1);
    }

    @Test
    void tenMillionTasksAreFollowedHeldAndCancelledWithoutRows() {
        long train = sweep("train {n}", "n=1..10000000");
        run(train, 0, 0);
        long eval = follow(train, "eval {n}");
        select(eval).hold();
        select(eval).unhold();
        select(train).cancel();
        assertThat(workspace.jobs().counts(eval).describe()).isEqualTo("1 queued, 9999999 skipped");
        retry(select(train));
        assertThat(workspace.jobs().counts(eval).describe()).isEqualTo("10000000 queued");
        assertThat(select("1.5..").cancel()).isEqualTo(9_999_995);
        assertThat(workspace.jobs().counts(eval).describe()).isEqualTo("5 queued, 9999995 skipped");
        assertThat(workspace.queue().database().number("SELECT count(*) FROM tasks"))
                .isEqualTo(10);
    }

    @Test
    void aFollowerThatWasCancelledAfterItsLeaderStaysCancelled() {
        long train = sweep("train {n}", "n=1,2");
        long eval = follow(train, "eval {n}");
        select(train).cancel();
        select(eval).cancel();
        retry(select(train));
        assertThat(states(eval)).isEqualTo("cancelled cancelled");
    }

    @Test
    void aJobCanComeAfterSingleTasks() {
        long train = sweep("train {n}", "n=1..4");
        long afterOne = submit("true", JobSettings.AFTER, List.of("1.1"));
        long afterRange = submit("true", JobSettings.AFTER, List.of("1.1..2", "1.0"));
        long anyway = submit("true", JobSettings.AFTER_ANY, List.of("1.2"));
        long last = submit("true", JobSettings.AFTER, List.of(afterRange + ".0"));
        assertThat(ready(afterOne)).isEmpty();

        run(train, 1, 0);
        assertThat(ready(afterOne)).containsExactly(0);
        assertThat(ready(anyway)).isEmpty();
        run(train, 2, 1);
        assertThat(ready(anyway)).containsExactly(0);
        assertThat(states(last)).isEqualTo("skipped");
        assertThat(workspace.jobs().get(last).isFinished()).isTrue();
        assertThatThrownBy(() -> retry(select(afterRange)))
                .hasMessageContaining("after tasks 1.1..2, which did not succeed");
        select(train).cancel();
        assertThat(states(afterOne)).isEqualTo("queued");
    }

    @Test
    void aFollowerHasNoSweepOfItsOwnAndGrowsOnlyWithItsLeader() {
        long eval = follow(sweep("train {n}", "n=1"), "eval {n}");
        assertThatThrownBy(() -> add(eval, "n=2")).hasMessageContaining("add to that job");
        assertThatThrownBy(() -> submit(
                        WorkRequest.of(new Command.Line("x"), grid("m=1")),
                        SettingValues.NONE.with(JobSettings.AFTER_EACH, "1")))
                .hasMessageContaining("no sweep");
        assertThatThrownBy(() -> submit("x", JobSettings.AFTER_EACH, "1.0"))
                .hasMessageEndingWith("task 1.0, use --after");
    }

    @Test
    void aFailureThatIsPutDownToItsGpuLeavesNothingSkipped() {
        long train = sweep("train {n}", "n=1,2");
        long eval = follow(train, "eval {n}");
        long plot = submit("plot", JobSettings.AFTER, List.of("2"));
        long report = submit("report", JobSettings.AFTER, List.of("1.1"));
        run(train, 0, 0);
        run(eval, 0, 0);
        Attempt attempt = start(train, 1);
        Job job = workspace.jobs().get(train);
        source.finish(job, attempt, new Ending(new Outcome.Exited(1), attempt.startedAt(), Usage.UNKNOWN));
        assertThat(List.of(plot, report)).map(this::states).containsOnly("skipped");

        source.excuse(job, 1);
        assertThat(workspace.jobs().unfinished()).hasSize(4);
        assertThat(workspace.queue().tasks().free(workspace.jobs().get(eval))).isZero();
        finish(start(train, 1), new Outcome.Lost("a restart"));
        assertThat(ready(eval)).isEmpty();
        run(train, 1, 0);
        run(eval, 1, 0);
        assertThat(List.of(plot, report)).map(this::ready).containsOnly(List.of(0));
    }

    @Test
    void aLeaderIsKeptWhileItsFollowerHasTasksToRetry() {
        long train = sweep("train {n}", "n=1");
        long eval = follow(train, "eval {n}");
        run(train, 0, 0);
        select(eval).cancel();
        List<Job> leader = List.of(workspace.jobs().get(train));
        assertThat(new Cleaner(workspace, false, false).clean(leader).jobs()).isEmpty();

        retry(select(eval));
        run(eval, 0, 1);
        assertThat(new Cleaner(workspace, false, false).clean(leader).jobs()).containsExactly(train);
        retry(select(eval));
        assertThat(ready(eval)).containsExactly(0);
    }

    @Test
    void aVerbOnOneTaskOfASkippedFollowerLeavesTheOthersAlone() {
        long train = sweep("train {n}", "n=1,2");
        long build = sweep("build");
        long eval = submit(
                WorkRequest.of(new Command.Line("eval"), grid()),
                SettingValues.NONE
                        .with(JobSettings.AFTER_EACH, Long.toString(train))
                        .with(JobSettings.AFTER, List.of(Long.toString(build))));
        run(build, 0, 1);
        retry(select(build));
        select(eval + ".0").cancel();
        assertThat(states(eval)).isEqualTo("skipped skipped");
        assertThat(retry(select(eval))).isEqualTo(2);
    }

    @Test
    void resumingALeaderWakesItsFollower() {
        long train = sweep("train {n}", "n=1");
        follow(train, "eval {n}");
        run(train, 0, 1);
        submit(
                WorkRequest.of(new Command.Line("train {n}"), grid("n=1")),
                SettingValues.NONE.with(JobSettings.RESUME, true));
        // The second note comes from the try to start an agent.
        assertThat(notes)
                .anyMatch(note -> note.endsWith("1 skipped task waiting again"))
                .anyMatch(note -> note.contains("agent drain"));
    }

    @Test
    void theTimeLeftOfAFollowerSaysThatItsLeaderComesOnTop() {
        long train = sweep("train {n}", "n=1,2");
        long eval = follow(train, "eval {n}");
        run(train, 0, 0);
        start(eval, 0);
        assertThat(TimeLeft.mustWait(select(eval).handle().status())).isTrue();
        run(train, 1, 0);
        assertThat(TimeLeft.mustWait(select(eval).handle().status())).isFalse();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void whateverUsersDoNoFollowerStartsEarlyOrWaitsForNothing(long seed) {
        Random random = new Random(seed);
        List<Long> chain = new ArrayList<>(List.of(sweep("a {n}", "n=1..5")));
        List<Attempt> running = new ArrayList<>();
        for (int step = 0; step < 150; step++) {
            long job = chain.get(random.nextInt(chain.size()));
            int first = random.nextInt(5);
            Selection some = select(random.nextBoolean() ? job : job + "." + first + ".." + random.nextInt(first, 5));
            List<Integer> ready = ready(job);
            switch (random.nextInt(14)) {
                case 0 ->
                    workspace.queue().store(() -> {
                        workspace.queue().transitions().cancel(waiting(some));
                        workspace.queue().transitions().conclude(job, 1);
                    });
                case 1 -> some.hold();
                case 2, 3 -> some.unhold();
                case 4, 5 -> retry(some);
                case 6 -> {
                    if (chain.size() < 3) {
                        chain.add(follow(chain.getLast(), "b {n}"));
                    } else {
                        add(chain.getFirst(), "n=x" + step);
                    }
                }
                case 7, 8, 9, 10 ->
                    ready.stream()
                            .skip(random.nextInt(1 + ready.size() / 2))
                            .findFirst()
                            .ifPresent(index -> running.add(start(job, index)));
                default -> {
                    if (!running.isEmpty()) {
                        finish(
                                running.remove(random.nextInt(running.size())),
                                new Outcome.Exited(random.nextInt(3) / 2));
                    }
                }
            }
            chain.stream().skip(1).forEach(this::checkInStep);
        }
    }

    /** Nobody is here to end an attempt that is asked to stop. */
    private static Transitions.Scope waiting(Selection selection) {
        return selection
                .narrowed(Set.of(TaskState.QUEUED, TaskState.HELD), Where.parse(List.of()))
                .scope();
    }

    private void checkInStep(long follower) {
        List<Task> leaders = tasks(follower - 1);
        List<Task> own = tasks(follower);
        List<Integer> ready = ready(follower);
        boolean cancelled = workspace.queue().tasks().rest(follower) == TaskState.CANCELLED;
        String picture = states(follower - 1) + " / " + states(follower);
        assertThat(own).hasSameSizeAs(leaders);
        for (int i = 0; i < own.size(); i++) {
            TaskState leader = leaders.get(i).state();
            TaskState state = own.get(i).state();
            boolean doomed = leader.isSettled() && leader != TaskState.SUCCEEDED;
            assertThat(own.get(i).point().params())
                    .isEqualTo(leaders.get(i).point().params());
            assertThat(ready.contains(i))
                    .as(picture)
                    .isEqualTo(state == TaskState.QUEUED && leader == TaskState.SUCCEEDED);
            assertThat(doomed ? state.isSettled() : state != TaskState.SKIPPED || cancelled)
                    .as(picture)
                    .isTrue();
        }
        assertThat(workspace.jobs().get(follower).isFinished())
                .as(picture)
                .isEqualTo(own.stream().allMatch(task -> task.state().isSettled()));
    }

    private long follow(long leader, String line) {
        return submit(line, JobSettings.AFTER_EACH, Long.toString(leader));
    }

    private String why(String task) {
        Target target = new Inspector(workspace).target(task);
        return target.handle().why(target.task());
    }
}
