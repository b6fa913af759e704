package dev.stoker.service.daemon;

import dev.stoker.agent.Recovery;
import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.machine.MachineReports;
import dev.stoker.source.Source;
import dev.stoker.source.lab.Lab;
import dev.stoker.source.lab.LabSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A lab's queue: a job's tasks are spread over agents, of which only those of this home can be seen to live. */
final class LabOperations implements QueueOperations {
    static final String NO_AGENT =
            "no agent of yours is running; `stoker agent start` on a machine, or `stoker pool`, starts one";

    private static final int MOST_NAMED = 3;

    private final Workspace workspace;

    LabOperations(Workspace workspace) {
        this.workspace = workspace;
    }

    @Override
    public Source backgroundSource(Supplier<AgentSettings> settings) {
        return workspace.join(AgentScope.toServe(workspace, "", settings));
    }

    @Override
    public int backgroundTasks() {
        return runningHere().size();
    }

    @Override
    public boolean hasAgent(Job job) {
        return workspace.lab().hasAgentFor(job.id());
    }

    /** Only warns, since submitting must not start an agent on the submitter's machine. */
    @Override
    public void ensureAgent(Job job) {
        List<Lab.Member> members;
        try {
            members = membersFor(job);
        } catch (StorageException e) {
            // The job is stored, and this is only advice.
            return;
        }
        Function<Lab.Member, String> refusal = member -> MachineReports.offer(member)
                .map(offer -> offer.refusal(job.spec()))
                .orElse("");
        // An agent that has just been started here has yet to tell the lab.
        boolean awaited = members.isEmpty() && new AgentControl(workspace).isRunning();
        if (!job.isFinished() && !awaited && members.stream().map(refusal).noneMatch(String::isEmpty)) {
            workspace.note("warning: job " + job.id() + " waits, as "
                    + (members.isEmpty() ? NO_AGENT : "no agent fits it. " + byHost(members, refusal)));
        }
    }

    @Override
    public Optional<String> revive() {
        return Optional.of(NO_AGENT);
    }

    @Override
    public String whyUnattended(Job job) {
        return NO_AGENT;
    }

    @Override
    public String reason(Job job) {
        return byHost(
                membersFor(job),
                member -> Objects.requireNonNullElse(member.reasons().optionalString(Long.toString(job.id())), ""));
    }

    /** The attempt's own file if it ran here, else a copy of what the database has. */
    @Override
    public String log(Attempt attempt) {
        if (attempt.location().host().equals(Machine.host())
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

    @Override
    public void settle() {
        Set<Long> jobs = orphans()
                .filter(Recovery::hasEnded)
                .map(attempt -> attempt.task().job())
                .collect(Collectors.toSet());
        for (long job : jobs) {
            try (LabSource source = workspace
                    .lab()
                    .join(AgentScope.toAttend(workspace, job), workspace.home().openLocks())) {
                source.flush();
                Recovery.settle(source, workspace.home().journals());
            }
        }
        workspace.lab().concludeSettled();
        if (!jobs.isEmpty() || workspace.jobs().toNotify().stream().anyMatch(job -> !hasAgent(job))) {
            Notifier.runDue(workspace);
        }
    }

    @Override
    public boolean endUnattended(Job job) {
        Set<Long> ending = orphans()
                .filter(attempt -> attempt.task().job() == job.id() && attempt.stop() != null)
                .map(Attempt::id)
                .collect(Collectors.toSet());
        if (ending.isEmpty()) {
            return true;
        }
        return new AgentLoop(workspace)
                .superviseWithoutStarting(
                        workspace.join(AgentScope.toAttend(workspace, job.id())),
                        () -> Collections.disjoint(ending, runningHere()));
    }

    @Override
    public List<Attempt> silent() {
        return workspace.lab().silent();
    }

    @Override
    public void abandonSilent(Predicate<Attempt> chosen) {
        Set<Long> here = runningHere();
        workspace.lab().abandonSilent(chosen.and(attempt -> !here.contains(attempt.id())));
    }

    @Override
    public String devices(Attempt.Location location) {
        return location.host().replaceFirst("\\..*", "")
                + (location.gpuList().isEmpty() ? "" : ":" + location.gpuList());
    }

    @Override
    public boolean isFollowed(Job job) {
        return workspace.lab().hasRun(job.id());
    }

    @Override
    public <T> T retrying(Supplier<T> read) {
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

    @Override
    public long pace() {
        return 200;
    }

    private List<Lab.Member> membersFor(Job job) {
        return workspace.lab().members().stream()
                .filter(member -> member.serves(job.id()))
                .toList();
    }

    /** The ids of the running attempts that this machine can see for itself. */
    private Set<Long> runningHere() {
        return workspace.lab().runningFrom(workspace.home().identity()).stream()
                .map(each -> each.attempt().id())
                .collect(Collectors.toSet());
    }

    /** The running attempts that dead agents of this home have left. */
    private Stream<Attempt> orphans() {
        return workspace.lab().markDeadAgents(workspace.home().identity(), workspace.locks()::isHeldElsewhere).stream()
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
