package dev.stoker.mps;

import dev.stoker.model.Shell;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;

/** The bash that talks to a daemon. It runs outside the agent, so it outlives the agent and cannot stall it. */
final class DaemonScripts {
    /** Where the supervisor keeps the daemon's directory locked. */
    static final int LOCK_FD = 9;

    private static final String COMMON = """
            cd -- "$CUDA_MPS_PIPE_DIRECTORY" || exit
            exec {silence}<> <(:)
            pause() { read -r -t 0.1 -u "$silence"; }
            ask() { answer=$(exec 9<&-; echo "$1" | command -p timeout -k 1 5 "$control" 2>&1); }
            ask_for_pids() {
              ask "$1" || return
              local line IFS=$'\\n'
              pids=
              for line in $answer; do [[ $line =~ ^\\ *([0-9]+)\\ *$ ]] && pids+="${BASH_REMATCH[1]} "; done
              return 0
            }
            """;

    /**
     * Starts the daemon, or takes over one whose supervisor was killed, reports on it once a second, and ends it when
     * it is idle. A daemon that fails may still have healthy clients, so it too is ended only when they are gone. After
     * a GPU fault none is healthy. A process is named by its pid and the time of its start.
     */
    private static final String SUPERVISOR = """
            trap : HUP INT TERM
            shopt -s nullglob
            ulimit -Sn "$(ulimit -Hn)"
            identify() {
              local stat=
              read -r stat <"/proc/$1/stat"
              stat=(${stat##*) })
              [[ ${stat[0]} == [^ZX] ]] && identity=$1-${stat[19]}
            }
            lives() { identify "${1%%-*}" && [[ $1- == "$identity"-* ]]; }
            say() { printf '%-1023.1023s\\n' "$1 $((++round)) $2" 1<>state; }
            in_use() {
              local ticket client
              for ticket in tickets/*; do lives "${ticket#*/}" && return; done
              for client in $clients; do identify "$client" && return; done
              return 1
            }
            look() {
              local before=$server trouble='its server does not start'
              if ! lives "$daemon"; then
                : >harmed
                state=FAILED detail="its daemon ended ($(command -p tail -n 1 daemon.log))" clients=
                return
              elif ! ask_for_pids get_server_list; then
                trouble='its daemon does not answer'
              elif [[ ! $pids ]] || ! identify "${pids%% *}"; then
                [[ $asked ]] || ask "start_server -uid $EUID"
                server= asked=1
              elif server=$identity asked=; ask "get_server_status ${server%-*}"; [[ $answer == *FAULT* ]]; then
                : >harmed
                trouble='its server does not recover from a GPU fault'
                ((SECONDS - well < 15)) || stuck=1
              elif [[ $server == "$before" ]]; then
                trouble=
                ask_for_pids "get_client_list ${server%-*}" && clients=$pids
              fi
              [[ ! $before || $server == "$before" ]] || : >harmed
              if [[ ! $trouble ]]; then
                state=READY detail=$clients well=$SECONDS served=1
              elif ((SECONDS - well < 15)); then
                state=WAITING detail=
              else
                state=FAILED detail=$trouble
              fi
            }
            daemon= server= clients= asked= served= stuck= round=0 tick=0 idle=0 well=$SECONDS
            if ! { read -r daemon <daemon.id && lives "$daemon"; }; then
              command -p rm -f control control_* ./*.pid ./*.log
              "$control" -f </dev/null >>daemon.log 2>&1 9<&- &
              identify $! && daemon=$identity
              echo "$daemon" >daemon.id
            fi
            while :; do
              if ((tick++ % 10 == 0)) || [[ ! $served && $state == WAITING ]]; then
                look
                say $state "$detail"
              fi
              # The daemon logs each question.
              ((tick % 36000)) || { : >control.log; : >daemon.log; }
              [[ ! $stuck ]] || break
              if in_use; then
                idle=0
              elif [[ $state == FAILED ]]; then
                break
              elif [[ -e hurry ]] || ((++idle > 30)); then
                # An agent makes its ticket before it reads the state, so one of the two sees the other.
                say WAITING
                in_use || break
              fi
              pause
            done
            lives "$daemon" && ask quit
            for ((tick = 0; tick < 50; tick++)); do
              left=()
              for process in $daemon $server; do lives "$process" && left+=("${process%-*}"); done
              ((${#left[@]})) || break
              ((tick < 20)) || kill -KILL "${left[@]}"
              pause
            done
            """;

    /** Ends the GPU work of those among the given pids that are clients. The printed status counts, not the exit code. */
    private static final String END_CLIENTS = """
            : >"ending-$$"
            trap 'command -p rm -f "ending-$$"' EXIT
            ended=' ' until=$((SECONDS + 8))
            while failed=; ask_for_pids get_server_list || exit 1; do
              for server in $pids; do
                ask_for_pids "get_client_list $server" || exit 1
                for client in $pids; do
                  [[ " $* " == *" $client "* && $ended != *" $client "* ]] || continue
                  ask "terminate_client $server $client"
                  if [[ ${answer//[[:space:]]} == 0 ]]; then ended+="$client "; else failed=1; fi
                done
              done
              [[ $failed ]] || exit 0
              ((SECONDS < until)) || exit 1
              pause
            done
            """;

    private DaemonScripts() {}

    static String supervisor(Path control, Path directory) {
        return preamble(control, directory) + SUPERVISOR;
    }

    /** It needs no environment, since a watchdog has none. */
    static String endClients(Path control, Path directory) {
        return preamble(control, directory) + END_CLIENTS;
    }

    private static String preamble(Path control, Path directory) {
        return "control=" + Shell.quoteAscii(OsPaths.text(control)) + "\nexport " + Mps.PIPES + "="
                + Shell.quoteAscii(OsPaths.text(directory)) + "\n" + COMMON;
    }
}
