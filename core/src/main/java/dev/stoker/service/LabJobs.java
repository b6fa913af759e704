package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.Allocator;
import dev.stoker.agent.Recovery;
import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.source.queue.Lab;
import dev.stoker.source.queue.LabSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the verbs do differently when a job's tasks are spread over a lab. */
final class LabJobs {
    static final String NO_AGENT =
            "no agent of yours is running; `stoker agent start` on a machine, or `stoker pool`, starts one";

    private static final int MOST_NAMED = 3;

    private LabJobs() {}

    static void warnIfNoAgentFits(Workspace workspace, Job job) {
        List<Lab.Member> members;
        try {
            members = workspace.lab().members().stream()
                    .filter(member -> member.serves(job.id()))
                    .toList();
        } catch (StorageException e) {
            // The job is stored, and this is only advice.
            return;
        }
        Function<Lab.Member, String> refusal = member ->
                LabSheets.offer(member).map(offer -> offer.refusal(job.spec())).orElse("");
        // An agent that has just been started here has yet to tell the lab.
        boolean awaited = members.isEmpty() && new AgentControl(workspace).isRunning();
        if (!job.isFinished() && !awaited && members.stream().map(refusal).noneMatch(String::isEmpty)) {
            workspace.note("warning: job " + job.id() + " waits, as "
                    + (members.isEmpty() ? NO_AGENT : "no agent fits it. " + byHost(members, refusal)));
        }
    }

    /** What the agents say of a job's next task, or empty. */
    static String reasons(Workspace workspace, Job job) {
        return byHost(
                workspace.lab().members().stream()
                        .filter(member -> member.serves(job.id()))
                        .toList(),
                member -> Objects.requireNonNullElse(member.reasons().optionalString(Long.toString(job.id())), ""));
    }

    /** The attempt's own file if it ran here, else a copy of what the database has. */
    static String localLog(Workspace workspace, Attempt attempt) {
        if (attempt.seat().host().equals(Machine.host())
                && attempt.log().startsWith(OsPaths.text(workspace.home().place()) + "/")
                && Files.exists(OsPaths.of(attempt.log()))) {
            return attempt.log();
        }
        Path folder = workspace.home().queue().logs().resolve(attempt.task().job() + "/copies");
        Path copy = Disk.privateDirectory(folder)
                .resolve(attempt.task().index() + "." + attempt.number() + "-" + Long.toHexString(attempt.id())
                        + ".log");
        workspace.lab().fetchLog(attempt, copy);
        return OsPaths.text(copy);
    }

    /** The ids of the running attempts that this machine can see for itself. */
    static Set<Long> runningHere(Workspace workspace) {
        return workspace.lab().runningFrom(workspace.home().identity()).stream()
                .map(each -> each.attempt().id())
                .collect(Collectors.toSet());
    }

    /** Stores the results of tasks that ended here while they had no agent. */
    static void settle(Workspace workspace) {
        Set<Long> jobs = orphans(workspace)
                .filter(Recovery::hasEnded)
                .map(attempt -> attempt.task().job())
                .collect(Collectors.toSet());
        for (long job : jobs) {
            try (LabSource source = workspace
                    .lab()
                    .join(LabDuty.toAttend(workspace, job), workspace.home().openLocks())) {
                source.flush();
                Recovery.settle(source, workspace.home().journals());
            }
        }
        workspace.lab().buryDead(workspace.home().identity(), workspace.locks()::isHeldElsewhere);
        workspace.lab().concludeSettled();
        if (!jobs.isEmpty()) {
            Notifier.runDue(workspace);
        }
    }

    /** Sends the signals for a job's attempts that must stop and have no agent here. False if their ends cannot be stored. */
    static boolean endOrphans(Workspace workspace, long job) {
        Set<Long> ending = orphans(workspace)
                .filter(attempt -> attempt.task().job() == job && attempt.stop() != null)
                .map(Attempt::id)
                .collect(Collectors.toSet());
        if (ending.isEmpty()) {
            return true;
        }
        try (Allocator allocator = workspace.allocator();
                Agent agent =
                        workspace.agent(workspace.join(LabDuty.toAttend(workspace, job)), allocator, workspace::note)) {
            agent.setStarting(false);
            agent.runUntil(() -> {}, () -> agent.isStuck() || Collections.disjoint(ending, runningHere(workspace)));
            return !agent.isStuck();
        } finally {
            workspace.dismiss();
        }
    }

    static <T> T patiently(Workspace workspace, Supplier<T> read) {
        for (boolean first = true; ; first = false) {
            try {
                return read.get();
            } catch (StorageException e) {
                if (first) {
                    workspace.note("waiting: " + e.getMessage());
                }
                Poll.pause(Units.SECOND);
                if (Thread.currentThread().isInterrupted()) {
                    throw e;
                }
            }
        }
    }

    private static Stream<Attempt> orphans(Workspace workspace) {
        return workspace.lab().runningFrom(workspace.home().identity()).stream()
                .filter(each -> !workspace.locks().isHeldElsewhere(each.agent()))
                .map(Lab.Custody::attempt);
    }

    private static String byHost(List<Lab.Member> members, Function<Lab.Member, String> reason) {
        Map<String, Set<String>> hosts = new LinkedHashMap<>();
        members.forEach(member -> hosts.computeIfAbsent(reason.apply(member), _ -> new TreeSet<>())
                .add(member.host()));
        hosts.remove("");
        return hosts.entrySet().stream()
                .limit(2 * MOST_NAMED)
                .map(group -> group.getValue().stream().limit(MOST_NAMED).collect(Collectors.joining(", "))
                        + (group.getValue().size() > MOST_NAMED
                                ? " and " + (group.getValue().size() - MOST_NAMED) + " more"
                                : "")
                        + ": " + group.getKey())
                .collect(Collectors.joining("; "));
    }
}
