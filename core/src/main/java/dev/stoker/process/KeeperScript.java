package dev.stoker.process;

import dev.stoker.model.Attempt;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.Shell;
import dev.stoker.os.Marks;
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

    /** The reading end of the pipe that tasks write to. Each task gets a new writing end, by way of {@code /proc}. */
    static final int OUTPUT_FD = 26;

    /** Likewise for a pipe that tasks hold open and never write to. Its end of file says that a task has ended. */
    static final int PRESENCE_FD = 24;

    /** The reply of a keeper that a batch system has signalled along with its task, which may have saved its state and exited with 0. */
    static final String TERMINATED = "TERM";

    /** Slurm ends an allocation with TERM. LSF begins with INT, or with USR2 at the time limit. */
    private static final String IN_ALLOCATION =
            "trap __stoker_reply=" + TERMINATED + " INT TERM USR2; trap '__stoker_woken=$SECONDS' CONT";

    /**
     * The task may get its signal and end before the keeper gets its own. The signs of that are Slurm's CONT, which goes
     * to both before its TERM, and a death by one of LSF's signals. Bash's {@code wait} loses a TERM that arrives
     * together with the CONT, so the pause is also the time for the agent to notice its own TERM.
     */
    private static final String AWAIT_TERM = """
            [[ -v __stoker_woken ]] && ((SECONDS - __stoker_woken < 5)) && command -p sleep 2
            [[ ! -v __stoker_reply && $__stoker_code == 1[34]0 ]] && command -p sleep 0.5""";

    /**
     * A task that opened a file again as {@code /dev/stderr} would empty it, so tasks write to a pipe, and a copier
     * appends that to the log. It outlives keeper and agent, and ends when the last writer has gone. The keeper itself
     * copies for a task that ends at once after a few words; it learns of that end from another pipe, because a
     * read that times out can lose a byte.
     */
    private static final String COPY = """
            __stoker_heard=142
            if read -r -n 1 -t AT_ONCE -u 24 __stoker_text; (($? == 1)); then
              IN_BYTES IFS= read -r -d '' -n 256 -t 5 -u 26 __stoker_text; __stoker_heard=$?
              printf %s%n "$__stoker_text" __stoker_bytes >&25
              ((__stoker_heard == 0 && __stoker_bytes < 256)) && printf '\\0' >&25
            fi
            if ((__stoker_heard != 1)); then
              __stoker_copy <&26 >&25 KEEPERS_OWN &
              __stoker_copier=$!
              disown $!
            fi""";

    /** While the log cannot be written, output is dropped, so that the task can go on. */
    private static final String COPIER = """
            __stoker_copy() {
              trap '' HUP INT TERM USR2
              trap : XFSZ
              ulimit -S -x DETACHED
              until command -p cat; do
                (($? == 153)) && kill -XFSZ -- "-$__stoker_task"
                command -p sleep 0.1
                until printf '\\nstoker: the log could not be written, so output may be missing here\\n'; do
                  read -r -t 0.1 -N 65536 _
                  (($? == 1)) && return
                done
              done
            }""";

    /** Closes what a copier must not keep open, above all the hold. */
    private static final String KEEPERS_OWN = "24<&- 25>&- 26<&- " + Keeper.BEACON_FD + ">&- " + Keeper.HOLD_FD + ">&-";

    private static final String READ = "read -r -N 8 __stoker && read -r -N $((__stoker)) __stoker";

    /** The first request is the loop that serves the others. */
    static final String START = READ + " && eval \"$__stoker\"";

    /**
     * Job control gives the task its own process group and default signals; off again, a stop does not end a wait.
     * Only within parentheses does {@code exec} leave {@code SHLVL} alone. A task's way through calls no function,
     * since bash copies a function's body for each call. Descriptor 25 is the log, 24 is {@link #PRESENCE_FD}, and 26 is
     * {@link #OUTPUT_FD}.
     */
    private static final String LOOP = """
            trap : HUP INT TERM PIPE XFSZ
            TRAPS
            export -n PWD OLDPWD SHLVL _
            __stoker_fail() { printf '%s\\n' "$2"; exit "$1"; }
            __stoker_refuse() {
              [[ $1 == */* && -e $1 ]] || __stoker_fail 127 "$1: command not found"
              __stoker_fail 126 "$1: not an executable file"
            }
            COPIER
            __stoker_attempt=0 __stoker_code=-
            while READ; do
              eval "$__stoker"
              __stoker_copier=
              set -m
              if {
                {
                  (
                    cd -P -- "$__stoker_directory" 2>/dev/null || __stoker_fail 1 "cannot enter $__stoker_directory"
                    [[ $1 == */* && -f $1 && -x $1 ]] || type -P -- "$1" >/dev/null || __stoker_refuse "$1"
                    [[ -z $__stoker_shortcut ]] || eval "$__stoker_shortcut"
                    BECOME
                  ) 24<&- 25>&- 26<&- REDIRECT &
                  __stoker_task=$!
                  set +m
                } </dev/null OUTPUT && {
                  START_COPIER
                }
              } 25>>"$__stoker_log"; then
                while wait "$__stoker_task"; __stoker_code=$?; ((__stoker_code > 128)) && kill -0 "$__stoker_task"; do
                  command -p sleep 0.05
                done
              else
                __stoker_code=-
              fi
              AWAIT_TERM
              printf '%-63s\\n' "1 $__stoker_attempt $__stoker_code stays" 1<>"$__stoker_journal"
              echo "${__stoker_reply-$__stoker_code} $__stoker_copier"
              FORGET_TERM
            done
            printf '%-63s\\n' "1 $__stoker_attempt $__stoker_code left" 1<>"$__stoker_journal"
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
    private final boolean hidesLocale;
    private Set<String> exported = Set.of();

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
        // Without a locale's files mapped, each fork is cheaper.
        hidesLocale = inherited.putIfAbsent("LC_ALL", "C") == null;
    }

    Map<String, String> keeperEnvironment() {
        return inherited;
    }

    byte[] setUp(Path journal, Origin origin, Policy policy) {
        boolean shares = policy.has(Policy.Trait.SHARES_OUTPUT);
        String copy = COPY.replace("IN_BYTES", hidesLocale ? "" : "LC_ALL=C")
                .replace("KEEPERS_OWN", KEEPERS_OWN)
                // A warm task's client alone takes most of the usual time.
                .replace("AT_ONCE", policy.has(JobSettings.WARM) ? "0.06" : "0.02");
        boolean allocated = policy.has(Policy.Trait.IN_ALLOCATION);
        // The user's text goes in last, so that none of it is taken for a blank.
        String loop = LOOP.replace("TRAPS", allocated ? IN_ALLOCATION : "")
                .replace("AWAIT_TERM", allocated ? AWAIT_TERM : "")
                .replace("FORGET_TERM", allocated ? "unset -v __stoker_reply" : "")
                .replace("READ", READ)
                .replace("REDIRECT", shares ? ">&" + STDOUT_FD + "- 2>&" + STDERR_FD + "-" : "")
                .replace(
                        "OUTPUT", shares ? "" : ">/proc/self/fd/" + OUTPUT_FD + " 2>&1 27>/proc/self/fd/" + PRESENCE_FD)
                .replace("START_COPIER", shares ? ":" : copy)
                .replace("COPIER", COPIER.replace("DETACHED", Long.toString(Marks.detachedValue())))
                .replace("BECOME", restore + exec);
        return request("umask " + Integer.toOctalString(origin.umask())
                + (hidesLocale ? "\nexport -n LC_ALL" : "")
                + "\n__stoker_journal=" + Shell.quoteAscii(OsPaths.text(journal))
                + "\n__stoker_directory=" + Shell.quoteAscii(origin.runDirectory())
                + "\n" + loop);
    }

    byte[] run(Attempt attempt, Keeper.Order order) {
        List<String> arguments = order.arguments();
        Map<String, String> variables = order.variables();
        StringBuilder line = new StringBuilder();
        // What was set for the keeper's last task must not reach this one.
        for (String name : exported) {
            if (!variables.containsKey(name)) {
                String own = inherited.get(name);
                line.append(own == null ? "unset -v " + name : "export " + name + "=" + Shell.quoteAscii(own))
                        .append(';');
            }
        }
        exported = Set.copyOf(variables.keySet());
        line.append("export");
        variables.forEach(
                (name, value) -> line.append(' ').append(name).append('=').append(Shell.quoteAscii(value)));
        line.append(";__stoker_attempt=").append(attempt.id());
        line.append(" __stoker_shortcut=").append(Shell.quoteAscii(order.shortcut()));
        line.append(" __stoker_log=").append(Shell.quoteAscii(attempt.log())).append(";set --");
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
