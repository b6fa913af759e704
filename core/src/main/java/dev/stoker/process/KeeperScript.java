package dev.stoker.process;

import dev.stoker.model.Attempt;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.Shell;
import dev.stoker.os.OsPaths;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * The bash that a keeper runs. It evaluates one length-prefixed request after another, so a request that the agent's
 * death cut short is never run. Requests are ASCII, which makes their length the same under any locale.
 */
final class KeeperScript {
    /** Where a keeper has the agent's own streams, if its tasks share them. */
    static final int STDOUT_FD = 30;

    static final int STDERR_FD = 31;

    /** The reply of a keeper that Slurm has signalled along with its task, which may have saved its state and exited with 0. */
    static final String TERMINATED = "TERM";

    /** The task may get its TERM and end before the keeper gets its own, but CONT goes to both before that. */
    private static final String IN_ALLOCATION =
            "trap __stoker_reply=" + TERMINATED + " TERM; trap '__stoker_woken=$SECONDS' CONT\n";

    static final String LOOP = "while read -r -N 8 __stoker && read -r -N $((__stoker)) __stoker;"
            + " do eval \"$__stoker\"; done; __stoker_leave";

    /**
     * Job control gives the task its own process group and default signals; off again, a stop does not end a wait.
     * Only within parentheses does {@code exec} leave {@code SHLVL} alone.
     */
    private static final String FUNCTIONS = """
            trap : HUP INT TERM PIPE
            export -n PWD OLDPWD SHLVL _
            __stoker_last='0 -'
            __stoker_start() {
              set -m
              (
                REDIRECT
                cd -P -- "$__stoker_directory" 2>/dev/null || __stoker_fail 1 "cannot enter $__stoker_directory"
                if ! type -P -- "$1" >/dev/null; then
                  [[ $1 == */* && -e $1 ]] || __stoker_fail 127 "$1: command not found"
                  __stoker_fail 126 "$1: not an executable file"
                fi
                eval "$__stoker_become"
              ) &
              set +m
            }
            __stoker_fail() { printf '%s\\n' "$2"; exit "$1"; }
            __stoker_run() {
              if __stoker_start "${@:3}" </dev/null >>"$2" 2>&1; then
                while wait $!; __stoker=$?; ((__stoker > 128)) && kill -0 $!; do command -p sleep 0.05; done
              else
                __stoker=-
              fi
              __stoker_last="$1 $__stoker"
              [[ -v __stoker_woken ]] && ((SECONDS - __stoker_woken < 5)) && command -p sleep 2
              __stoker_note stays
              echo "${__stoker_reply-$__stoker}"
            }
            __stoker_note() { printf '%-63s\\n' "1 $__stoker_last $1" 1<>"$__stoker_journal"; }
            __stoker_leave() { __stoker_note left; }
            """;

    /** Variables that bash resets, or that would steer it, and that can be set again just before the task. */
    private static final Set<String> RESTORED =
            Set.of("PWD", "OLDPWD", "SHLVL", "IFS", "PS1", "PS2", "PS4", "TMOUT", "BASH_ENV", "FUNCNEST", "OPTERR");

    /** Variables that bash will not let anyone set. They take a detour through {@code env}. */
    private static final Pattern RESERVED =
            Pattern.compile("BASH(?!_FUNC_|_ENV$).*|__stoker.*|COMP_WORDBREAKS|SHELLOPTS"
                    + "|PPID|S?RANDOM|SECONDS|LINENO|EPOCH(SECONDS|REALTIME)|GROUPS|FUNCNAME|HISTCMD|DIRSTACK|PIPESTATUS|OPTIND"
                    + "|POSIXLY_CORRECT|POSIX_PEDANTIC|EXECIGNORE");

    private final Map<String, String> inherited = new LinkedHashMap<>();
    private final StringJoiner restore = new StringJoiner(" ", "export ", ";").setEmptyValue("");
    private final List<String> detour = new ArrayList<>();
    private final String exec;

    KeeperScript(Map<String, String> environment) {
        // Any command would overwrite $_, so it is set for exec alone.
        String underscore = environment.get("_");
        exec = (underscore == null ? "" : "_=" + Shell.quoteAscii(underscore) + " ") + "exec -- \"$@\"";
        environment.forEach((name, value) -> {
            if (RESTORED.contains(name)) {
                restore.add(name + "=" + Shell.quoteAscii(value));
            } else if (RESERVED.matcher(name).matches()) {
                detour.add(name + "=" + value);
            } else {
                inherited.put(name, value);
            }
        });
    }

    Map<String, String> keeperEnvironment() {
        return inherited;
    }

    byte[] setUp(Path journal, Origin origin, Policy policy) {
        String redirect =
                policy.has(Policy.Trait.SHARES_OUTPUT) ? "exec >&" + STDOUT_FD + "- 2>&" + STDERR_FD + "-" : "";
        return request(FUNCTIONS.replace("REDIRECT", redirect)
                + (policy.has(Policy.Trait.IN_ALLOCATION) ? IN_ALLOCATION : "")
                + "umask " + Integer.toOctalString(origin.umask())
                + "\n__stoker_journal=" + Shell.quoteAscii(OsPaths.text(journal))
                + "\n__stoker_directory=" + Shell.quoteAscii(origin.runDirectory())
                + "\n__stoker_become=" + Shell.quoteAscii(restore + exec));
    }

    byte[] run(Attempt attempt, List<String> arguments, Map<String, String> variables) {
        StringBuilder line = new StringBuilder("export");
        variables.forEach(
                (name, value) -> line.append(' ').append(name).append('=').append(Shell.quoteAscii(value)));
        line.append(";__stoker_run ").append(attempt.id()).append(' ').append(Shell.quoteAscii(attempt.log()));
        if (!detour.isEmpty()) {
            line.append(" /usr/bin/env");
            detour.forEach(variable -> line.append(' ').append(Shell.quoteAscii(variable)));
            // env would read a program with = in its name as one more variable.
            line.append(arguments.getFirst().contains("=") ? " nice -n 0" : "");
        }
        arguments.forEach(argument -> line.append(' ').append(Shell.quoteAscii(argument)));
        return request(line.toString());
    }

    private static byte[] request(String code) {
        String length = Integer.toString(code.length());
        return (" ".repeat(8 - length.length()) + length + code).getBytes(StandardCharsets.US_ASCII);
    }
}
