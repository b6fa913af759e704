package dev.stoker.service.submit;

import dev.stoker.input.CommandReader;
import dev.stoker.input.ScriptCheck;
import dev.stoker.input.ShellLine;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Looks for commands that would succeed without doing what the user means. Each warning is given once. */
final class CommandCheck implements CommandReader.Watcher {
    private static final Pattern OWN_MASK = Pattern.compile(
            "(?<!\\w|echo |echo [\"'])((?:CUDA|HIP|ROCR)_VISIBLE_DEVICES)=[\"']?+(?!-1\\b)([^\\s;&|\"']+)");
    private static final Pattern GIVEN_DEVICES = Pattern.compile("\\{gpu}|STOKER_GPUS|_VISIBLE_DEVICES");

    private static final Pattern OWN_CONTAINER = Pattern.compile(
            "(?<![\\w.]|echo |echo [\"'])(docker|podman|nerdctl)[ \t]+(?:container[ \t]+)?run(?![\\w.-])");

    private final WorkRequest work;
    private final String source;
    private final boolean isFile;
    private final Consumer<String> notes;
    private final ScriptCheck script = new ScriptCheck();
    private final HydraCheck hydra;
    private boolean watchesScript;
    private boolean watchesMask;
    private boolean watchesBarrier;
    private boolean watchesContainer = true;
    private boolean afterWait;

    /** {@code source} names the input in messages, and {@code isFile} is false for a pipe. */
    CommandCheck(JobRequest request, String source, boolean isFile, Consumer<String> notes) {
        work = request.work();
        this.source = source;
        this.isFile = isFile;
        this.notes = notes;
        hydra = new HydraCheck(work, notes);
        watchesScript = !work.independent();
        watchesBarrier = !work.independent();
        watchesMask = request.terms().devices().kind() != DeviceChoice.Kind.IDS
                && !request.terms().policy().has(Policy.Trait.SEES_ALL_GPUS);
        checkMask(request.terms().policy().get(JobSettings.SETUP), 0);
    }

    void seeTemplate(Command template) {
        if (template instanceof Command.Argv argv) {
            checkMask(String.join(" ", argv.arguments()), 0);
            checkContainer(String.join(" ", argv.arguments()), 0);
            hydra.see(List.of(new ShellLine.Step(argv.arguments(), false)));
        } else {
            ShellLine line = ShellLine.of(template.shellLine());
            checkMask(line.code(), 0);
            checkContainer(line.code(), 0);
            hydra.see(line.steps());
        }
    }

    @Override
    public void comment(int number, String text) {
        if (watchesScript) {
            script.seeComment(number, text).ifPresent(this::report);
        }
    }

    @Override
    public void command(int number, String text) {
        ShellLine line = ShellLine.of(text);
        if (watchesScript) {
            script.see(number, line).ifPresent(this::report);
        }
        checkMask(line.code(), number);
        checkContainer(line.code(), number);
        checkBarrier(line, number);
        hydra.see(line.steps());
    }

    /** The lines of a pipe may be running already, and a drop-in takes what its original takes. */
    private void report(ScriptCheck.Dependence dependence) {
        String finding = source + ", line " + dependence.line() + ": each line runs in a bash of its own, and "
                + dependence.reason();
        watchesScript = false;
        if (work.verbatim()) {
            notes.accept("warning: " + finding);
            return;
        }
        String file = isFile && !work.file().equals(WorkRequest.STDIN) ? Shell.quote(work.file()) : "FILE";
        String advice = "\nWrite `-- " + dependence.interpreter() + " " + file
                + "` to run the script as one task, --setup 'LINE' for what every line needs,"
                + " or --lines if the lines are independent.";
        if (isFile) {
            throw new UsageException(finding + advice);
        }
        notes.accept("warning: " + finding + advice);
    }

    /** In a script, the line after {@code wait} often collects results. More background jobs are only the next batch. */
    private void checkBarrier(ShellLine line, int number) {
        List<String> first =
                line.steps().isEmpty() ? List.of("") : line.steps().getFirst().words();
        boolean onlyPrints = line.steps().size() == 1 && first.getFirst().equals("echo");
        if (watchesBarrier && afterWait && !onlyPrints && !line.code().strip().endsWith("&")) {
            watchesBarrier = false;
            notes.accept("warning: " + source + ", line " + number + " follows `wait`, but may start before the lines"
                    + " above it have ended; if it needs their results, run it after the job");
        }
        afterWait = (afterWait && onlyPrints) || (line.steps().size() == 1 && first.equals(List.of("wait")));
    }

    /** {@code number} is 0 for the one command of a job. */
    private void checkMask(String code, int number) {
        if (!watchesMask || !code.contains("_VISIBLE_DEVICES=")) {
            return;
        }
        Matcher mask = OWN_MASK.matcher(code);
        while (watchesMask && mask.find()) {
            if (!GIVEN_DEVICES.matcher(mask.group(2)).find()) {
                watchesMask = false;
                notes.accept("warning: " + place(number) + " sets "
                        + mask.group(1) + " itself, so it may compute on a GPU that another task holds;"
                        + " remove that, and choose GPUs with --gpus");
            }
        }
    }

    private void checkContainer(String code, int number) {
        if (!watchesContainer || !(code.contains("docker") || code.contains("podman") || code.contains("nerdctl"))) {
            return;
        }
        Matcher run = OWN_CONTAINER.matcher(code);
        if (run.find()) {
            watchesContainer = false;
            notes.accept("warning: " + place(number) + " calls `" + run.group(1)
                    + " run`, whose container Stoker cannot follow: it may use any GPU,"
                    + " and outlive a timeout or a cancel; give --image and the command to run in it");
        }
    }

    private String place(int number) {
        return number == 0 ? "the command" : source + ", line " + number;
    }
}
