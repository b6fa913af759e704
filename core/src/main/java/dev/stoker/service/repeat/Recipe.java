package dev.stoker.service.repeat;

import dev.stoker.model.Job;
import dev.stoker.source.queue.Lineage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The command that would submit a job again.
 *
 * @param command one line of bash
 * @param caveats each says how the job that it submits would differ, or why it would not work
 * @param original the job of which this one is a rerun
 */
public record Recipe(
        Job job,
        String command,
        List<String> caveats,
        @Nullable Long original) {
    /** Variables that differ between two shells of one user, and mean nothing to a task. */
    private static final Pattern OF_THE_SESSION = Pattern.compile(
            "_|SHLVL|(OLD)?PWD|DISPLAY|WINDOW(ID)?|STY|COLUMNS|LINES|LS_COLORS|MOTD_SHOWN|(SSH|TMUX|TERM|COLORTERM|XDG_SESSION|DBUS|VSCODE|GPG|STOKER).*");

    private static final int VARIABLES_NAMED = 5;

    public static Recipe of(StoredJob stored) {
        Job job = stored.job;
        List<String> caveats = new ArrayList<>();
        stored.obstacle()
                .ifPresentOrElse(
                        obstacle -> caveats.add("the job cannot be run again: " + obstacle),
                        () -> caveats.addAll(stored.differences(stored.originNow())));
        String command = new SubmitLine(stored, caveats::add).write();
        if (job.isShared()) {
            caveats.add(
                    stored.usedPool()
                            ? "a pool ran the job; add its --pool flags and its --setup, which are not part of the job"
                            : "a shared directory records no devices and no variables, since each machine has its own");
            return new Recipe(job, command, caveats, null);
        }
        changedVariables(stored.workspace.jobs().environment(job.id()), stored.workspace.environment())
                .ifPresent(caveats::add);
        return new Recipe(
                job,
                command,
                caveats,
                new Lineage(stored.workspace.queue()).original(job.id()).orElse(null));
    }

    /** Values stay out, since they may be secrets. */
    private static Optional<String> changedVariables(Map<String, String> then, Map<String, String> now) {
        List<String> names = Stream.concat(then.keySet().stream(), now.keySet().stream())
                .distinct()
                .filter(name -> !Objects.equals(then.get(name), now.get(name))
                        && !OF_THE_SESSION.matcher(name).matches())
                .sorted()
                .toList();
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of("the job had other variables than are set here: "
                        + String.join(", ", names.subList(0, Math.min(names.size(), VARIABLES_NAMED)))
                        + (names.size() > VARIABLES_NAMED ? " and " + (names.size() - VARIABLES_NAMED) + " more" : "")
                        + "; `stoker rerun` uses the job's");
    }
}
