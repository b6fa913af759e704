package dev.stoker.service.admission;

import dev.stoker.model.Device;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.mps.Mps;
import dev.stoker.service.home.Workspace;
import dev.stoker.warm.WarmLauncher;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells the user which parts of {@code --fast} a job uses, and why not the others. */
public final class Levers {
    private static final String AUTO = "--vram auto";

    private final Policy policy;
    private final List<String> used = new ArrayList<>();
    private final List<String> undecided = new ArrayList<>();
    private final Map<String, List<String>> unusedByReason = new LinkedHashMap<>();

    private Levers(Job job) {
        policy = job.spec().policy();
        if (policy.has(JobSettings.WARM)) {
            add("--warm", WarmLauncher.obstacle(job));
        }
    }

    /** For a job that was admitted to this machine or to a lab's queue. */
    public static void tell(Workspace workspace, Job job, Admission admission) {
        Needs needs = admission.terms().needs();
        if (admission.devices().isEmpty() && needs.deviceCount() > 0) {
            tellOfOtherMachines(workspace, job);
            return;
        }
        Levers levers = new Levers(job);
        if (levers.policy.has(JobSettings.MPS)) {
            levers.add("--mps", Mps.obstacle(admission.devices(), needs, workspace.environment()));
        }
        if (levers.policy.has(JobSettings.FAST)) {
            levers.add(
                    AUTO,
                    packingObstacle(needs)
                            .or(() -> admission.devices().stream().anyMatch(Device::hasDriver)
                                    ? Optional.empty()
                                    : Optional.of("nothing tells the memory of these devices")));
        }
        levers.line().ifPresent(workspace::note);
    }

    /** For a job whose machines are not known yet. */
    public static void tellOfOtherMachines(Workspace workspace, Job job) {
        Needs needs = job.spec().needs();
        Levers levers = new Levers(job);
        if (levers.policy.has(JobSettings.MPS)) {
            levers.addUndecided("--mps", Mps.obstacle(needs));
        }
        if (levers.policy.has(JobSettings.FAST)) {
            levers.addUndecided(AUTO, packingObstacle(needs));
        }
        levers.line().ifPresent(workspace::note);
    }

    private static Optional<String> packingObstacle(Needs needs) {
        if (needs.deviceCount() == 0) {
            return Optional.of(Mps.NO_GPU);
        }
        return needs.learnsVram() ? Optional.empty() : Optional.of("the job declares its own share of a GPU");
    }

    private void add(String flag, Optional<String> obstacle) {
        obstacle.map(reason -> unusedByReason.computeIfAbsent(reason, _ -> new ArrayList<>()))
                .orElse(used)
                .add(flag);
    }

    private void addUndecided(String flag, Optional<String> obstacle) {
        if (obstacle.isPresent()) {
            add(flag, obstacle);
        } else {
            undecided.add(flag);
        }
    }

    /** Without {@code --fast}, a flag that does what it says needs no remark. */
    private Optional<String> line() {
        if (!policy.has(JobSettings.FAST) && unusedByReason.isEmpty()) {
            return Optional.empty();
        }
        List<String> clauses = new ArrayList<>();
        if (!used.isEmpty()) {
            clauses.add("using " + String.join(", ", used));
        }
        if (!undecided.isEmpty()) {
            clauses.add("each machine uses " + String.join(" and ", undecided) + " if it can");
        }
        unusedByReason.forEach(
                (reason, flags) -> clauses.add("not using " + String.join(" or ", flags) + ", because " + reason));
        return Optional.of((policy.has(JobSettings.FAST) ? "--fast: " : "") + String.join("; ", clauses));
    }
}
