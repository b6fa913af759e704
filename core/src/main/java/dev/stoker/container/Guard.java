package dev.stoker.container;

import dev.stoker.model.KeeperId;
import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.process.Bash;
import dev.stoker.process.Keeper;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Ties an engine's container to its task. The keeper runs a <i>front</i>, which gets the task's signals. The front starts
 * the <i>guard</i>, which is no part of the task and so outlives a KILL. The guard runs the engine's client, has the
 * container removed if the front dies, and keeps the task's hold on the board until the container is gone.
 */
public final class Guard {
    /** The least that leaves room for a mark. It tells the container's processes from the task's others. */
    static final long HARD_LIMIT = 1L << 62;

    private static final String TITLE = "stoker-container";

    /** A hold that is open under its usual number would make the guard a member of the task. */
    private static final String FRONT = """
        exec 23>&1
        coproc {
          ulimit -S -x DETACHED
          { exec 18<&BEACON_FD 19<&HOLD_FD; } 2>/dev/null
          exec "$(command -pv setsid)" "$BASH" --norc -p -c GUARD "$0" "$@" >&23 23>&- 27>&- BEACON_FD>&- HOLD_FD>&-
        }
        __stoker_guard=$!
        trap : PIPE
        trap '__stoker_woken=1; echo 2>/dev/null >&"${COPROC[1]}"' HUP INT TERM
        while __stoker_woken=; wait "$__stoker_guard"; __stoker_code=$?; [[ $__stoker_woken ]]; do :; done
        exit "$__stoker_code"
        """;

    /**
     * The agent's TERM reaches a container that runs, so only one that has yet to start gets it from here. The client is
     * never killed, because the engine would go on to start the container. If it ends early, the engine is asked how
     * the container ended. Once no process of the container is left, an engine that does not answer is given up on.
     * Docker's client then exits with 1 as a task might, which becomes the 125 that tells of an engine's failure.
     */
    private static final String GUARD = """
        trap : HUP INT TERM PIPE
        __stoker_mark=$1 __stoker_engine=$2 __stoker_name=$3
        shift 3
        engine() { "$__stoker_engine" "$@" </dev/null 18>&- 19>&-; }
        has_processes() { command -p grep -qsE "^Max file locks +$__stoker_mark +HARD_LIMIT " /proc/[0-9]*/limits; }
        follow_front() {
          trap : HUP INT TERM PIPE
          __stoker_patience=86400 __stoker_told= __stoker_rounds=0
          while read -r -t "$__stoker_patience" _; __stoker_heard=$?; ((__stoker_heard != 1)); do
            if ((__stoker_heard == 0)) && [[ ! $__stoker_told ]]; then
              __stoker_told=1
              has_processes || __stoker_patience=0.2
            fi
            [[ $__stoker_patience == 0.2 ]] && engine kill --signal=TERM "$__stoker_name" && __stoker_patience=86400
          done &>/dev/null
          while kill -0 $$ 2>/dev/null; do
            { engine kill "$__stoker_name"; engine rm --force "$__stoker_name"; command -p sleep 0.2; } &>/dev/null
            ((++__stoker_rounds != 25)) || echo "stoker: the task keeps its devices until $__stoker_name is removed"
          done
        }
        follow_front <&0 18>&- 19>&- &
        __stoker_follower=$!
        disown
        engine "$@"
        __stoker_code=$? __stoker_tries=0
        until __stoker_left=$(engine ps --all --quiet "--filter=name=$__stoker_name") && [[ ! $__stoker_left ]]; do
          if [[ $(engine container inspect '--format={{.State.Running}}' "$__stoker_name") == true ]]; then
            __stoker_code=$(engine wait "$__stoker_name") && continue
            __stoker_code=125
          else
            engine rm --force "$__stoker_name" >/dev/null
          fi
          if ! has_processes && ((++__stoker_tries == 5)); then
            [[ $__stoker_code == 1 && ! $__stoker_left ]] && __stoker_code=125
            break
          fi
          command -p sleep 0.5
        done 2>/dev/null
        kill -KILL "$__stoker_follower"
        exit "$__stoker_code"
        """;

    private Guard() {}

    static List<String> around(Path engine, String container, long mark, List<String> arguments) {
        String front = FRONT.replace("DETACHED", Long.toString(Marks.detachedValue()))
                .replace("BEACON_FD", Integer.toString(Keeper.BEACON_FD))
                .replace("HOLD_FD", Integer.toString(Keeper.HOLD_FD))
                .replace("GUARD", Shell.quote(GUARD.replace("HARD_LIMIT", Long.toString(HARD_LIMIT))));
        return Stream.concat(
                        Stream.of(
                                Bash.path(),
                                "--norc",
                                "-p",
                                "-c",
                                front,
                                TITLE,
                                Long.toString(mark),
                                OsPaths.text(engine),
                                container),
                        arguments.stream())
                .toList();
    }

    /** Whether an engine may still have, or be about to start, a container for this keeper's task. */
    public static boolean isAlive(KeeperId keeper) {
        String title = "\0" + TITLE + "\0" + keeper.mark() + "\0";
        return Processes.all().stream()
                .filter(Marks::isDetached)
                .anyMatch(pid -> Disk.text(Path.of("/proc/" + pid + "/cmdline"))
                        .orElse("")
                        .contains(title));
    }

    /** Whether these processes of a task include its container's. Until then, stopping them would not stop the task. */
    public static boolean hasStarted(KeeperId keeper, List<Processes.Stat> members) {
        return members.stream().anyMatch(member -> member.session() != keeper.pid());
    }
}
