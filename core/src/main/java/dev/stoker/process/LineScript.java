package dev.stoker.process;

import dev.stoker.model.Shell;
import dev.stoker.process.LineTokens.Kind;
import dev.stoker.process.LineTokens.Token;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The bash that runs a task's line. It differs from the line where bash would report success for work that was not
 * done: it waits for background jobs and fails with them, and a pipeline that ends in {@code tee} fails with its
 * earlier commands.
 */
final class LineScript {
    private static final Pattern AMPERSAND = Pattern.compile("(?<![&<>|])&(?![&>])");
    private static final Pattern TEE = Pattern.compile("(.*/)?tee");
    private static final Pattern BEFORE_PROGRAM = Pattern.compile("sudo|command|env|stdbuf|-.*|\\w+=.*");
    private static final Pattern KILLS = Pattern.compile("\\b(p?kill|killall)\\b");

    /** The line judges its pipelines itself, or hands a function to a shell that lacks ours. */
    private static final Pattern LEAVES_PIPES_ALONE =
            Pattern.compile("PIPESTATUS|pipefail|\\b(export|declare|typeset) +-\\w*f");

    /** Bash forgets a job that has ended, and tells its status only to those who know its pid. */
    private static final String NOTE_JOB = " __stoker_jobs[$!]=$BASHPID;";

    /** 141 is the end of a writer whose reader has had enough, as in {@code yes | head}. */
    private static final String TEE_FUNCTION = """
            __stoker_tee() {
              local code=$? stages=("${PIPESTATUS[@]}") each
              for each in "${stages[@]}"; do ((code != 0 || each == 141)) || code=$each; done
              return "$code"
            }
            """;

    /**
     * A job whose status the line has asked for, with {@code wait PID}, is the line's own business. A status above 128
     * may mean that a trap has interrupted the wait.
     */
    private static final String JOB_FUNCTIONS = """
            __stoker_jobs=() __stoker_failure=0
            __stoker_await() {
              local code=0 shell=$BASHPID
              builtin wait "$1" || code=$?
              if ((code > 128)); then
                [[ -e /proc/$1 && $(command -p cat "/proc/$1/stat" 2>/dev/null) == *') '?" $shell "* ]] && return "$code"
                builtin wait "$1" 2>/dev/null && code=0 || code=$?
              fi
              unset "__stoker_jobs[$1]"
              [[ " 0 EXCUSED " != *" $code "* ]] || return 0
              echo "stoker: a background job of this line failed with exit code $code" >&2
              ((__stoker_failure)) || __stoker_failure=$code
            }
            __stoker_collect() {
              local pid IFS=$'\\n'
              for pid in "${!__stoker_jobs[@]}"; do
                [[ ${__stoker_jobs[pid]-} != "$BASHPID" ]] || __stoker_await "$pid" || return
              done
              ((BASHPID != $$)) || for pid in $(builtin jobs -p); do __stoker_await "$pid" || return; done
            }
            __stoker_end() {
              local code=$?
              until __stoker_collect; do :; done
              exit $((code ? code : __stoker_failure))
            }
            wait() {
              if (($#)); then
                [[ ${!#} == *[!0-9]* ]] || unset "__stoker_jobs[${!#}]"
                builtin wait "$@"
              else
                __stoker_collect && builtin wait && return "$__stoker_failure"
              fi
            }
            disown() { :; }
            trap __stoker_end EXIT
            """;

    /** HUP, INT, KILL and TERM, with which a line may end a helper of its own. */
    private static final String KILLED = "129 130 137 143";

    private LineScript() {}

    /** @param setup a line to run first in the same shell, or empty */
    static String of(String setup, String line) {
        if (setup.isEmpty() && !line.contains("tee") && !AMPERSAND.matcher(line).find()) {
            return line;
        }
        Optional<List<Token>> read = LineTokens.of(line);
        List<Token> tokens = read.orElse(List.of());
        NavigableMap<Integer, String> insertions = new TreeMap<>();
        if (!LEAVES_PIPES_ALONE.matcher(line).find()) {
            checkTees(tokens, insertions);
        }
        boolean tees = !insertions.isEmpty();
        tokens.stream()
                .filter(token -> token.text().equals("&"))
                .forEach(token -> insertions.put(token.end(), NOTE_JOB));
        boolean mayHideJobs = read.isEmpty() || has(tokens, "eval");
        boolean jobs =
                has(tokens, "&") || (mayHideJobs && AMPERSAND.matcher(line).find());
        if (setup.isEmpty() && !tees && !jobs) {
            return line;
        }
        StringBuilder edited = new StringBuilder(line);
        insertions.descendingMap().forEach(edited::insert);
        boolean kills = KILLS.matcher(line).find();
        // The line may replace the EXIT trap. If it does so to kill its jobs, waiting for them first would never end.
        return (setup.isEmpty() ? "" : evaluated(setupScript(setup)) + "; ")
                + (tees ? evaluated(TEE_FUNCTION) + "; " : "")
                + (jobs ? evaluated(JOB_FUNCTIONS.replace("EXCUSED", kills ? KILLED : "")) + "; " : "")
                + evaluated(edited.toString())
                + (jobs && !kills ? "; __stoker_end" : "");
    }

    /** What the set-up leaves running in the background is not the line's work. */
    private static String setupScript(String setup) {
        return evaluated(setup) + "; __stoker_code=$?; builtin disown -a; ((__stoker_code == 0)) ||"
                + " { echo \"stoker: --setup failed with exit code $__stoker_code\" >&2; exit $__stoker_code; }";
    }

    /** Keeps the script on one line, so that bash's messages count the lines of the user's text alone. */
    private static String evaluated(String code) {
        return "eval -- " + Shell.quote(code);
    }

    /** Puts a call of the check after each pipeline that ends in {@code tee}. */
    private static void checkTees(List<Token> tokens, NavigableMap<Integer, String> insertions) {
        boolean hasPatterns = has(tokens, "case");
        boolean otherPipe = false;
        boolean mayBeSkipped = false;
        for (int pipe = 0; pipe < tokens.size(); pipe++) {
            // If `a | b` succeeds in `a | b || c | tee`, the check would judge that pipeline.
            mayBeSkipped |= otherPipe && tokens.get(pipe).text().equals("||");
            if (!isPipe(tokens.get(pipe).text())) {
                continue;
            }
            int start = pipe + 1;
            while (start < tokens.size() && tokens.get(start).text().equals("\n")) {
                start++;
            }
            int end = start;
            while (end < tokens.size() && tokens.get(end).kind() != Kind.OPERATOR) {
                end++;
            }
            String next = end < tokens.size() ? tokens.get(end).text() : ";";
            if (isPipe(next)) {
                continue;
            }
            if (isTee(tokens.subList(start, end)) && !mayBeSkipped && !(hasPatterns && next.equals(")"))) {
                // In front of &&, bash would ignore `set -e` within the pipeline.
                String joint = next.startsWith("&") || next.equals("||") ? " && " : "; ";
                insertions.put(tokens.get(end - 1).end(), joint + "__stoker_tee");
            } else {
                otherPipe = true;
            }
        }
    }

    private static boolean isTee(List<Token> command) {
        return command.stream()
                .map(Token::text)
                .dropWhile(BEFORE_PROGRAM.asMatchPredicate())
                .limit(1)
                .anyMatch(TEE.asMatchPredicate());
    }

    private static boolean isPipe(String text) {
        return text.equals("|") || text.equals("|&");
    }

    private static boolean has(List<Token> tokens, String text) {
        return tokens.stream().anyMatch(token -> token.text().equals(text));
    }
}
