package dev.stoker.pool.provider;

import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import dev.stoker.pool.BatchSystem;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider.Allocation;
import dev.stoker.pool.Provider.Start;
import dev.stoker.source.directory.SharedFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Grid Engine, PBS or LSF, through the user's own commands. The end of a job does not prove that its tasks are dead:
 * each task has a session of its own, and only some sites track a job's processes beyond its first.
 */
final class BatchProvider implements BatchSystem {
    private final BatchOptions options;
    private final BatchDialect dialect;
    private final Map<String, String> environment;
    private final BatchCommands commands;
    private final Launch launch;
    private final Owner owner;
    private final Set<String> warnings = new HashSet<>();
    private List<Allocation> inError = List.of();

    /** The pool that uses the provider: its folder for scripts and logs, which tags are its own, and where it prints. */
    record Owner(Supplier<Path> folder, Predicate<String> owns, Consumer<String> notices) {}

    BatchProvider(BatchOptions options, Map<String, String> environment, Launch launch, Owner owner) {
        this.options = options;
        this.launch = launch;
        this.owner = owner;
        dialect = options.dialect();
        this.environment = new LinkedHashMap<>(environment);
        // LSF passes the submitter's variables on, and an agent would take the login node's GPU mask for its own.
        this.environment.keySet().removeIf(name -> name.endsWith("_VISIBLE_DEVICES") || name.equals("PGPASSWORD"));
        commands = new BatchCommands(this.environment).with(dialect.settings());
    }

    @Override
    public Start start(String tag, int number) {
        BatchScript script = new BatchScript(output(tag));
        String program = dialect.facts().submitProgram();
        List<String> arguments = dialect.submission(options, tag, OsPaths.text(script.file()));
        script.write(
                options,
                environment,
                launch.line(number),
                Stream.concat(Stream.of(program), arguments.stream()).toList());
        Captured result = commands.run(program, arguments);
        Start start = dialect.facts().errors().judge(result);
        if (start instanceof Start.Later || start instanceof Start.Refused) {
            script.discard();
        } else if (result.succeeded()) {
            Stream.of(result.stderr(), result.text())
                    .flatMap(String::lines)
                    .filter(line -> line.toLowerCase(Locale.ROOT).contains("warning") && warnings.add(line))
                    .forEach(line -> owner.notices.accept(program + " says: " + Text.printable(line)));
        }
        return start;
    }

    @Override
    public void rehearse() {
        dialect.rehearse(commands, options);
    }

    @Override
    public List<Allocation> list() {
        List<Allocation> listed = new ArrayList<>(dialect.list(commands, options));
        listed.sort(
                Comparator.<Allocation>comparingInt(each -> each.id().length()).thenComparing(Allocation::id));
        // A job that has submitted its successor shares its name for a moment.
        Set<String> tags = new HashSet<>();
        listed.removeIf(each -> owner.owns.test(each.tag()) && !tags.add(each.tag()));
        listed.replaceAll(each -> isOwnInError(each)
                ? new Allocation(
                        each.tag(), each.id(), each.pending(), each.state(), dialect.error(commands, each.id()))
                : each);
        inError = listed.stream().filter(this::isOwnInError).toList();
        return listed;
    }

    /** A job in error would wait for ever. Once it is deleted, the pool counts it as an agent that died at its start. */
    @Override
    public void tidy() {
        for (Allocation failed : inError) {
            SharedFiles.create(
                    output(failed.tag()).file(), title() + " could not start the job: " + failed.reason() + "\n");
            delete(failed);
        }
        inError = List.of();
    }

    /** The delete commands cannot ask for a state. A job that starts meanwhile hands its tasks back. */
    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        try {
            boolean through = true;
            for (Allocation each : dialect.list(commands, options)) {
                if (each.tag().equals(tag) && (each.pending() || !onlyIfPending)) {
                    // The command also fails for a job that has just ended.
                    through &= delete(each)
                            || dialect.list(commands, options).stream()
                                    .noneMatch(left -> left.id().equals(each.id()));
                }
            }
            return through;
        } catch (StorageException e) {
            return false;
        }
    }

    /** A script that is killed, or never runs, leaves the user's variables behind. */
    @Override
    public void cleanUp(String tag) {
        new BatchScript(output(tag)).discardVariables();
    }

    @Override
    public String log(String tag) {
        return output(tag).tail();
    }

    @Override
    public String title() {
        return dialect.facts().title();
    }

    /** Many sites do not let their nodes query the server. The options' limit then has to do. */
    @Override
    public OptionalLong timeLeft() {
        OptionalLong limit;
        try {
            String job = environment.get(dialect.facts().jobVariable());
            limit = job == null ? options.timeLimit() : dialect.grantedTime(commands, job);
        } catch (StorageException e) {
            limit = OptionalLong.of(options.timeLimit().orElseThrow(() -> e));
        }
        String began = environment.getOrDefault(BatchScript.BEGAN, "");
        long used = began.matches("\\d{1,12}")
                ? Math.max(0, System.currentTimeMillis() - Long.parseLong(began) * Units.SECOND)
                : 0;
        return limit.stream().map(length -> Math.max(0, length - used)).findFirst();
    }

    @Override
    public int nodes() {
        return 1;
    }

    private boolean delete(Allocation job) {
        boolean deleted =
                commands.run(dialect.facts().deleteProgram(), List.of(job.id())).succeeded();
        if (deleted) {
            cleanUp(job.tag());
        }
        return deleted;
    }

    private boolean isOwnInError(Allocation job) {
        return job.state().equals(BatchDialect.IN_ERROR) && owner.owns.test(job.tag());
    }

    private AllocationOutput output(String tag) {
        return new AllocationOutput(owner.folder.get(), tag);
    }
}
