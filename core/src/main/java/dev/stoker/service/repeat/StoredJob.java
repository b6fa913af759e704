package dev.stoker.service.repeat;

import dev.stoker.json.Json;
import dev.stoker.model.Command;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.site.Allocations;
import dev.stoker.service.snapshot.OriginReader;
import dev.stoker.source.directory.SharedDirectory;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a stored job holds that repeating it needs. */
public final class StoredJob {
    /** The programs that run a function of a Python or a Java program. */
    private static final Pattern FUNCTION_RUNNER =
            Pattern.compile("/_task/stoker_call\\.py\\b|\\bdev\\.stoker\\.call\\.CallMain\\b");

    final Workspace workspace;
    final Job job;
    private final Inputs inputs;

    public StoredJob(Workspace workspace, Job job) {
        this(
                workspace,
                job,
                job.isShared()
                        ? inputsIn(new SharedDirectory(job.directory()))
                        : workspace.jobs().inputs(job.id()));
    }

    StoredJob(Workspace workspace, Job job, Inputs inputs) {
        this.workspace = workspace;
        this.job = job;
        this.inputs = inputs;
    }

    /** The lines that the job's file or pipe gave, as a FILE takes them. */
    public Stream<String> commands() {
        if (work().template() != null) {
            throw new UsageException(
                    "job " + job.reference() + " has one command, and no file of them; `stoker show` prints it");
        }
        return records(Inputs.Kind.LINES);
    }

    /** The rows of the job's table, as JSON Lines that {@code --params} takes. */
    public Stream<Json> table() {
        List<String> columns = work().columns();
        if (columns.isEmpty()) {
            throw new UsageException("job " + job.reference() + " has no table of --params");
        }
        return records(Inputs.Kind.ROWS).map(row -> {
            String[] cells = row.split(Inputs.CELL_SEPARATOR, -1);
            Json json = new Json();
            for (int i = 0; i < cells.length; i++) {
                json.put(columns.get(i), cells[i]);
            }
            return json;
        });
    }

    Work work() {
        return job.spec().work();
    }

    /** Without those that were added later. */
    int submittedTasks() {
        return Objects.requireNonNullElse(work().addedFrom(), job.tasks());
    }

    Stream<String> records(Inputs.Kind kind) {
        Work work = work();
        long points = work.shuffle() == null ? submittedTasks() : work.shuffle().size();
        long count = 0;
        if (kind == Inputs.Kind.LINES && work.template() == null) {
            count = points / work.points(1);
        } else if (kind == Inputs.Kind.ROWS && !work.columns().isEmpty()) {
            count = work.rows();
        }
        return IntStream.range(0, (int) count).mapToObj(position -> inputs.get(kind, position));
    }

    /** The terms as the user asked for them, without what the job's first machine or terminal made of them. */
    RunSettings terms() {
        JobSpec spec = job.spec();
        Needs needs = spec.policy().has(Policy.Trait.CPU_STANDS_IN)
                ? spec.needs().withThousandths(Needs.WHOLE)
                : spec.needs();
        RunSettings terms = new RunSettings(
                spec.devices(),
                needs,
                spec.policy().without(Policy.Trait.CPU_STANDS_IN).without(Policy.Trait.SHARES_OUTPUT));
        return spec.policy().has(Policy.Trait.CPU_STANDS_IN) && spec.policy().has(JobSettings.FAST)
                ? terms.with(SettingValues.NONE.with(JobSettings.FAST, true))
                : terms;
    }

    /** Why the job cannot be repeated at all, if it cannot. */
    Optional<String> obstacle() {
        if (job.tasks() == 0) {
            return Optional.of("its pipe has given it no command");
        }
        if (firstCommand()
                .filter(command -> FUNCTION_RUNNER.matcher(command.shellLine()).find())
                .isPresent()) {
            return Optional.of(
                    "its tasks call functions of a Python or Java program, which Stoker does not keep; run that program again");
        }
        Long leader = work().leader();
        if (leader != null && workspace.jobs().find(leader).isEmpty()) {
            return Optional.of("it has a task for each of job " + leader + "'s, and that job has been removed");
        }
        // A lab's job runs on other machines.
        return hasDirectory() || (workspace.isLab() && !job.isShared())
                ? Optional.empty()
                : Optional.of("its directory " + job.spec().origin().directory() + " is gone");
    }

    void requireRepeatable() {
        obstacle().ifPresent(obstacle -> {
            throw new UsageException("job " + job.reference() + " cannot be run again: " + obstacle);
        });
    }

    /** The job's directory with the code that is there now. */
    Origin originNow() {
        Origin old = job.spec().origin();
        return hasDirectory()
                ? OriginReader.of(old.directory(), old.umask(), firstCommand(), workspace.environment())
                        .under(old.conditions())
                : old.runningIn(old.directory());
    }

    /** How a job that is submitted at {@code now} differs from this one, whichever way it is submitted. */
    List<String> differences(Origin now) {
        Origin old = job.spec().origin();
        List<String> found = new ArrayList<>();
        if (!hasDirectory()) {
            found.add("this machine has no " + old.directory() + ", so the code is not compared");
        } else if (!old.codeDigest().isEmpty() && !old.codeDigest().equals(now.codeDigest())) {
            boolean gitTells = !old.commit().isEmpty()
                    && !now.commit().isEmpty()
                    && !old.exactVersion().equals(now.exactVersion());
            found.add("the code has changed since job " + job.reference() + " was submitted"
                    + (gitTells ? ", from " + old.exactVersion() + " to " + now.exactVersion() : "")
                    + (old.isSnapshot() ? "; a new snapshot takes the code as it is now" : ""));
        }
        if (job.streaming()) {
            found.add("job " + job.reference()
                    + " still reads its pipe; only the commands that have come so far are repeated");
        }
        return found;
    }

    boolean usedPool() {
        if (!job.isShared()) {
            return false;
        }
        SharedDirectory directory = new SharedDirectory(job.directory());
        return Allocations.logOf(directory, directory.requireManifest()).currentLead() > 0;
    }

    /** A free name beside a shared job's directory: {@code embed-2} for {@code embed}, and then {@code embed-3}. */
    String nextDirectory() {
        String stem = OsPaths.text(new SharedDirectory(job.directory()).root());
        String first = stem.replaceFirst("-\\d{1,4}$", "");
        String base = new SharedDirectory(first).manifest().isPresent() ? first : stem;
        int number = 2;
        while (Disk.attributes(OsPaths.of(base + "-" + number)).isPresent()) {
            number++;
        }
        return base + "-" + number;
    }

    private boolean hasDirectory() {
        return Files.isDirectory(OsPaths.of(job.spec().origin().directory()));
    }

    private Optional<Command> firstCommand() {
        return job.tasks() == 0
                ? Optional.empty()
                : Optional.of(work().point(0, inputs).command(Map.of()));
    }

    private static Inputs inputsIn(SharedDirectory directory) {
        return directory.inputs(directory.requireManifest());
    }
}
