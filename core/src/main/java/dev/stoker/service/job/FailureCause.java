package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.process.LogFile;
import dev.stoker.process.LogTail;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The line of a log that best says why its task failed. That is often not the last line, since frameworks add advice
 * and launchers add a report of their own.
 *
 * @param isError false if no error was recognised, so that this is just the last line that says anything
 * @param linesAfter how many lines follow it in the log
 */
public record FailureCause(String text, boolean isError, int linesAfter) {
    private static final int BYTES_SEARCHED = 128 * 1024;
    private static final int LONGEST_LINE = 1000;

    /** An error that more ordinary lines follow than this was probably survived. */
    private static final int REACH = 8;

    /** The ranks of a distributed run go on writing after the first has failed. */
    private static final int REACH_OF_RANKS = 80;

    private static final Pattern RANK = Pattern.compile("^(\\[(rank|default)\\d+\\]: ?){1,2}");

    /** Rules, the advice of Hydra and PyTorch, the box of torchrun, and the farewells of wrappers. */
    private static final Pattern STOCK = Pattern.compile(
            "[-=*#_~+ ]*$|Traceback \\(most recent|wandb: (?!ERROR)"
                    + "|Set the environment variable HYDRA_FULL_ERROR|Error executing job with overrides"
                    + "|CUDA kernel errors might be|For debugging consider|Compile with `TORCH_USE_CUDA_DSA|Search for `cudaError"
                    + "|\\S+ FAILED$|Failures:$|Root Cause \\(first|\\[\\d+\\]:$|\\[?[WE]\\d{4} \\S+ .*(distributed|c10d|ProcessGroup)"
                    + "|srun: error: .*task|ERROR conda\\.cli|make(\\[\\d+\\])?: \\*\\*\\* \\[|Execution halted|note: run with `RUST_BACKTRACE");

    /** What happens to a launcher, or to the other ranks, because something else has failed. */
    private static final Pattern CONSEQUENCE =
            Pattern.compile("ChildFailedError|CalledProcessError|ProcessRaisedException"
                    + "|Connection (closed|reset) by peer|remote process exited|ncclRemoteError|Broken pipe"
                    + "|DataLoader worker .* is killed by signal: Terminated");

    private static final Pattern EXCEPTION = Pattern.compile(
            "(Exception in thread \"[^\"]*\" |Caused by: )?[\\w.$]*(\\wError|Exception|Interrupt)(:.*|\\(.*\\))?");
    private static final Pattern NAME_AND_MESSAGE = Pattern.compile("[\\w.]+(: .*)?");
    private static final Pattern MESSAGE = Pattern.compile(
            "(?i:^(\\S+: )?(fatal error|error|fatal))(\\[\\w+\\])?: +(?![-+\\d.e%]+( |,|$))\\S|^Error in |^  what\\(\\): "
                    + "|^(In '.*': )?Could not (find|load|override|append|delete) .*'"
                    + "|Segmentation fault|Bus error|: command not found$|Child process with PID \\d+ terminated");
    private static final Pattern LOGGED = Pattern.compile("\\b(ERROR|FATAL|CRITICAL)\\b");
    private static final Pattern SIGNAL = Pattern.compile("^  traceback : (Signal (?!15 )\\d+ .*)");
    private static final Pattern NUMBER = Pattern.compile("0x\\p{XDigit}+|\\d+(\\.\\d+)?");

    /** An attempt that Stoker ended did not fail by an error, so its last line is all that there is to say. */
    public static FailureCause of(Attempt attempt, LogFile log) {
        return attempt.exitCode() == null ? new FailureCause(LogTail.lastLine(log), false, 0) : in(log);
    }

    /** The same for errors that differ only in numbers, such as sizes, addresses and pids. */
    public String kind() {
        return isError ? NUMBER.matcher(text).replaceAll("0") : text;
    }

    static FailureCause in(LogFile log) {
        Search search = new Search(LogTail.rawLines(log, BYTES_SEARCHED));
        FailureCause found = search.run();
        return found == null ? new FailureCause(LogTail.lastLine(log), false, 0) : found;
    }

    /** Goes backwards through the lines, and keeps the best so far of each lesser kind. */
    private static final class Search {
        private final List<String> lines;
        private @Nullable FailureCause signal;
        private @Nullable FailureCause logged;
        private @Nullable FailureCause consequence;
        private @Nullable FailureCause last;

        Search(List<String> lines) {
            this.lines = lines;
        }

        @Nullable
        FailureCause run() {
            int ordinary = 0;
            for (int at = lines.size() - 1;
                    at >= 0 && ordinary <= (consequence == null ? REACH : REACH_OF_RANKS);
                    at--) {
                String line = line(at);
                if (STOCK.matcher(line).lookingAt()) {
                    continue;
                }
                Matcher signalled = SIGNAL.matcher(line);
                if (signalled.find()) {
                    signal = signal == null ? cause(signalled.group(1), true, at) : signal;
                } else if (isError(line, at)) {
                    FailureCause error =
                            cause(line.endsWith(":") ? line + " " + line(at + 1).strip() : line, true, at);
                    if (!CONSEQUENCE.matcher(line).find() && !wasIgnored(at)) {
                        return error;
                    }
                    consequence = error;
                } else {
                    noteOrdinary(line, at);
                    ordinary += isFrame(line) ? 0 : 1;
                }
            }
            return signal != null ? signal : consequence != null ? consequence : logged != null ? logged : last;
        }

        private void noteOrdinary(String line, int at) {
            last = last == null ? cause(line, false, at) : last;
            logged = logged == null && LOGGED.matcher(line).find() ? cause(line, true, at) : logged;
        }

        private boolean isError(String line, int at) {
            return EXCEPTION.matcher(line).matches()
                    || MESSAGE.matcher(line).find()
                    || (NAME_AND_MESSAGE.matcher(line).matches() && endsTraceback(at));
        }

        /** The name of a Python exception can be anything. */
        private boolean endsTraceback(int at) {
            int header = headerAbove(at);
            return header < at - 1 && line(header).endsWith("Traceback (most recent call last):");
        }

        /** Python prints the exceptions of destructors and threads, and goes on. */
        private boolean wasIgnored(int at) {
            return endsTraceback(at) && line(headerAbove(at) - 1).matches("Exception (ignored|in thread) .*");
        }

        private int headerAbove(int at) {
            int header = at - 1;
            while (isFrame(line(header))) {
                header--;
            }
            return header;
        }

        private static boolean isFrame(String line) {
            return line.startsWith(" ") || line.startsWith("\t") || line.startsWith("frame #");
        }

        private String line(int at) {
            String line = at < 0 || at >= lines.size() ? "" : LogTail.lastState(lines.get(at));
            return RANK.matcher(line.substring(0, Math.min(line.length(), LONGEST_LINE)))
                    .replaceFirst("");
        }

        private FailureCause cause(String text, boolean isError, int at) {
            return new FailureCause(text.strip(), isError, lines.size() - 1 - at);
        }
    }
}
