package dev.stoker.process;

import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Spawn;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A bash process outside the agent that kills the marked tasks when a deadline passes or the agent dies. A keeper in
 * {@code wait} notices neither. Deadlines are absolute, by {@link #clock}, so a late message cannot extend one.
 */
public final class Watchdog implements AutoCloseable {
    /** A script in the directory of an MPS daemon of Stoker's. It takes pids, and makes it safe to kill them. */
    public static final String END_MPS_CLIENTS = "stoker-end-clients";

    /**
     * Everything is stopped before anything is killed, or a keeper could report the kill as its task's failure. While
     * MPS ends their GPU work, which gets five seconds, the tasks stay stopped. It finds a task's processes as
     * {@link TaskProcesses} does.
     */
    private static final String SCRIPT = """
            trap '' HUP INT TERM USR2
            deadline=$1 marks= line=
            while read -r now _ </proc/uptime; ((10#${now/./} < deadline)); do
              if read -r -t 0.1 part; then
                line+=$part; deadline=${line%%:*} marks=${line#*:} line=
              elif (($? > 128)); then
                line+=$part
              else
                break
              fi
            done
            exec </dev/null
            end_mps_clients() {
              local -A daemons=()
              for pid in "${pids[@]}"; do
                while IFS= read -r -d '' entry; do
                  [[ $entry == CUDA_MPS_PIPE_DIRECTORY=/* ]] && daemons[${entry#*=}]=1
                done <"/proc/$pid/environ"
              done
              for daemon in "${!daemons[@]}"; do
                [[ -O $daemon && ! -L $daemon && -O $daemon/$1 ]] && "$BASH" --norc -p "$daemon/$1" "${pids[@]}" &
              done
              wait
            }
            printf -v names '|%x' ${marks//|/ }
            marked="Max file locks +($marks) " detached="Max file locks +$3 " holding="/proc/([0-9]+)/fd/.*/hold-(${names#|})"
            sessions=()
            find_members() {
              local pid entry text stat flags grown=1 found=() holders=() parent=() session=()
              while read -r entry; do
                [[ $entry =~ $holding ]] && pid=${BASH_REMATCH[1]} &&
                  { read -r && read -r _ flags; } <"/proc/$pid/fdinfo/HOLD_FD" &&
                  (((8#$flags & FLAGS_THAT_TELL) == INHERITED)) && holders[pid]=1
              done < <(command -p ls -ld /proc/[0-9]*/fd/HOLD_FD)
              for entry in /proc/[0-9]*; do
                pid=${entry#/proc/} text= stat=
                read -r -N 4096 text <"$entry/limits"
                read -r -N 4096 stat <"$entry/stat"
                set -- ${stat##*) }
                [[ $4 && $1 != Z ]] || continue
                if [[ $text =~ $marked || ${holders[pid]} ]]; then
                  found[pid]=$4 sessions[$4]=1
                elif [[ ! $text =~ $detached ]]; then
                  parent[pid]=$2 session[pid]=$4
                fi
              done
              while ((grown)); do
                grown=0
                for pid in "${!parent[@]}"; do
                  [[ ${found[parent[pid]]} || ${sessions[session[pid]]} ]] || continue
                  found[pid]=${session[pid]} sessions[session[pid]]=1 grown=1
                  unset "parent[pid]"
                done
              done
              pids=("${!found[@]}") sessions=()
              for entry in "${found[@]}"; do sessions[entry]=1; done
            }
            while [[ $marks ]]; do
              find_members
              ((${#pids[@]})) || break
              kill -STOP "${pids[@]}"
              [[ $ending ]] || { exec {ending}< <(end_mps_clients "$2"); patience=$((SECONDS + 5)); }
              read -r -t 0.1 -u "$ending"
              (($? > 128 && SECONDS < patience)) && continue
              kill -KILL "${pids[@]}"
              # A process that is stuck in a driver or on NFS can take hours to die.
              ((++rounds < 5)) || read -r -t 0.1 <> <(:)
            done
            """.replace("HOLD_FD", Integer.toString(Keeper.HOLD_FD))
            .replace("FLAGS_THAT_TELL", Integer.toString(InheritedHold.FLAGS_THAT_TELL))
            .replace("INHERITED", Integer.toString(InheritedHold.INHERITED));

    private final int pid;
    private final Fd food;

    public Watchdog(long deadline) {
        Fd.Pipe pipe = Fd.pipe(0);
        food = pipe.writer();
        try (Fd stdin = pipe.reader()) {
            List<String> command = List.of(
                    Bash.path(),
                    "--norc",
                    "-p",
                    "-c",
                    SCRIPT,
                    "watchdog",
                    Long.toString(deadline / 10),
                    END_MPS_CLIENTS,
                    Long.toString(Marks.detachedValue()));
            pid = Marks.spawn(new Spawn(command, Map.of()).pass(0, stdin), Marks.NONE);
        }
    }

    /** Milliseconds since boot, counting any time that the machine slept. */
    public static long clock() {
        String uptime =
                Disk.text(Path.of("/proc/uptime")).orElseThrow(() -> new StorageException("cannot read /proc/uptime"));
        return Long.parseLong(uptime.substring(0, uptime.indexOf(' ')).replace(".", "")) * 10;
    }

    /** Returns false if it has already struck, or is dead. */
    public boolean feed(long deadline, Collection<Long> marks) {
        String line = deadline / 10 + ":" + marks.stream().map(String::valueOf).collect(Collectors.joining("|")) + "\n";
        return food.write(Text.encode(line)) == 0;
    }

    /** It kills whatever it was last told to watch, and leaves. */
    @Override
    public void close() {
        food.close();
        Processes.await(pid);
    }
}
