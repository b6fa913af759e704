package dev.stoker.service.repeat;

import dev.stoker.input.CommandReader;
import dev.stoker.model.Command;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Shell;
import dev.stoker.model.Spelling;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.os.OsPaths;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.queue.JobStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the line of bash that submits a stored job again. */
final class SubmitLine {
    private final StoredJob stored;
    private final Job job;
    private final Consumer<String> caveats;
    private final Flags flags = new Flags();
    private final String stoker;

    SubmitLine(StoredJob stored, Consumer<String> caveats) {
        this.stored = stored;
        this.caveats = caveats;
        job = stored.job;
        stoker = stored.workspace.isLab() && !job.isShared()
                ? "stoker --queue " + Shell.quote(stored.workspace.address().withoutPassword())
                : "stoker";
    }

    String write() {
        JobSpec spec = job.spec();
        flags.add(JobSettings.NAME, spec.name());
        if (job.isShared()) {
            flags.add("--shared", stored.nextDirectory());
            long lease = new SharedDirectory(job.directory()).requireManifest().lease();
            Spelling.of(JobSettings.TIMEOUT, lease).forEach(text -> flags.add("--lease", text));
        } else {
            addPlaceInQueue();
        }
        RunSettings terms = stored.terms();
        flags.addTerms(terms);
        if (!terms.policy().traits().isEmpty() || spec.work().verbatim()) {
            flags.unspoken.add("how the drop-in that submitted it treats devices and braces");
        }
        addPoints();
        String before = addCommands();
        // The job already has what stoker.toml gave it.
        String line = withAdditions(before + stoker + " submit --no-config " + String.join(" ", flags.words));
        flags.unspoken.forEach(
                part -> caveats.accept("the command cannot say " + part + "; `stoker rerun` keeps that"));
        return "cd " + Shell.quote(spec.origin().directory()) + " && " + line;
    }

    private void addPoints() {
        Work work = stored.work();
        if (work.leader() != null) {
            flags.add(JobSettings.AFTER_EACH, work.leader().toString());
            return;
        }
        if (!work.columns().isEmpty()) {
            flags.words.add("--params <(" + show("--table") + ")");
        }
        flags.addSweep(work, stored.submittedTasks());
    }

    private String withAdditions(String submit) {
        List<String> adds = new ArrayList<>();
        for (List<String> words : stored.work().addedFrom() == null
                ? List.<List<String>>of()
                : stored.workspace.jobs().additions(job.id())) {
            if (isSelfContained(words)) {
                adds.add(" && " + stoker + " add \"$job\" " + quoted(words) + " >&2");
            } else {
                flags.unspoken.add("the tasks that `stoker add JOB" + (words.isEmpty() ? "" : " " + quoted(words))
                        + "` read then");
            }
        }
        return adds.isEmpty() ? submit : "job=$(" + submit + ")" + String.join("", adds) + " && echo \"$job\"";
    }

    /** Whether the arguments of an {@code add} hold its tasks, and name no file or pipe that did. */
    private static boolean isSelfContained(List<String> words) {
        int position = 0;
        boolean hasTasks = false;
        while (position < words.size() && !words.get(position).equals("--")) {
            boolean takesValue = Set.of("-p", "-c", "--samples").contains(words.get(position));
            if (!takesValue && !words.get(position).equals("--repeat")) {
                return false;
            }
            hasTasks |= takesValue;
            position += takesValue ? 2 : 1;
        }
        return hasTasks || position < words.size();
    }

    private static String quoted(List<String> words) {
        return words.stream().map(Shell::quote).collect(Collectors.joining(" "));
    }

    private void addPlaceInQueue() {
        flags.add(JobSettings.PRIORITY, job.priority());
        flags.add(JobSettings.SNAPSHOT, job.spec().origin().isSnapshot());
        for (JobStore.Dependency dependency : Rerun.remainingDependencies(stored, caveats)) {
            flags.add(
                    dependency.needsSuccess() ? JobSettings.AFTER : JobSettings.AFTER_ANY,
                    List.of(dependency.reference()));
        }
    }

    /** Returns what must come before {@code stoker submit}. */
    private String addCommands() {
        switch (stored.work().template()) {
            case Command.Argv argv -> flags.words.add("-- " + quoted(argv.arguments()));
            case Command.Line line -> flags.add("-c", line.text());
            case Command.Verbatim line -> flags.add("-c", line.shellLine());
            case null -> {
                return addLines();
            }
        }
        return "";
    }

    private String addLines() {
        flags.words.add("--lines");
        String file = job.spec().title();
        if (isUnchanged(file)) {
            flags.words.add(Shell.quote(file.startsWith("-") ? "./" + file : file));
            return "";
        }
        if (stored.commands()
                .anyMatch(line -> (line.contains("\r") || line.contains("\n") || line.endsWith("\\"))
                        && !holds(new ByteArrayInputStream(Text.encode(line + "\n:\n")), Stream.of(line, ":")))) {
            flags.unspoken.add("a command that has a carriage return or ends in a backslash");
        }
        if (job.isShared()) {
            // A shared directory takes no pipe.
            flags.words.add("\"$commands\"");
            return "commands=$(mktemp) && " + show("--commands") + " > \"$commands\" && ";
        }
        return show("--commands") + " | ";
    }

    private boolean isUnchanged(String file) {
        Path path = OsPaths.resolve(OsPaths.of(job.spec().origin().directory()), file);
        // What is named there depends on the process that looks.
        if (path.startsWith("/dev/fd")
                || path.startsWith("/dev/stdin")
                || path.startsWith("/proc")
                || !Files.isRegularFile(path)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(path)) {
            return holds(in, stored.commands());
        } catch (IOException e) {
            return false;
        }
    }

    private static boolean holds(InputStream in, Stream<String> commands) {
        try {
            CommandReader reader = new CommandReader(in, "the commands");
            return commands.allMatch(command -> command.equals(reader.next())) && reader.next() == null;
        } catch (UsageException unreadable) {
            return false;
        }
    }

    private String show(String part) {
        return stoker + " show "
                + (job.isShared()
                        ? Shell.quote(OsPaths.text(new SharedDirectory(job.directory()).root()))
                        : job.reference())
                + " " + part;
    }
}
