package dev.stoker.pool.provider;

import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.process.Bash;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What a pool does on one machine, through the user's own {@code ssh}. It needs bash, tar and setsid there, and no root. */
record SshHost(Tool ssh, String name) {
    private static final long DEADLINE = Units.MINUTE;
    private static final long COPY_DEADLINE = 15 * Units.MINUTE;

    /** Login scripts may print anything, so answers are marked. */
    private static final String MARK = "stoker-says ";

    /** The login shell may not be bash, so scripts go to bash on stdin. That also keeps them out of process lists. */
    private static final String FEED = """
            set -o pipefail
            script=$STOKER_SCRIPT
            unset STOKER_SCRIPT
            { printf '%s\\n' "$script"; [[ $0 == - ]] || tar -ch --ignore-failed-read -f - -C "$0" bin lib runtime; } | "$@"
            """;

    private static final String PRELUDE = """
            state=${XDG_STATE_HOME:-$HOME/.local/state}/stoker/pool
            cache=${XDG_CACHE_HOME:-$HOME/.cache}/stoker
            say() { printf '\\nstoker-says %s\\n' "$*"; }
            alive() { { read -r pid <"$state/$1.pid" && grep -qF "/$1.sh" "/proc/$pid/cmdline"; } 2>/dev/null; }
            """;

    /**
     * @param machine its own name for itself
     * @param boot changes when it restarts
     */
    record Identity(String machine, String boot) {}

    /** {@code tags} are those of the requested allocations whose agent is running. */
    record Survey(Identity identity, Set<String> tags) {}

    /** Like every call here, it throws a StorageException if the host does not answer. */
    Survey survey(List<String> tags) {
        List<String> said = run(
                "say \"$HOSTNAME\"; say \"$(</proc/sys/kernel/random/boot_id)\"\n" + "for tag in "
                        + String.join(" ", tags) + "; do if alive $tag; then say $tag; fi; done",
                2);
        return new Survey(new Identity(said.get(0), said.get(1)), Set.copyOf(said.subList(2, said.size())));
    }

    /** Returns the folder in which the host has this build of Stoker, after copying it there if need be. */
    String install(Installation local, Consumer<String> notices) {
        String prelude = "digest=" + local.digest() + "\n" + """
                has() { [[ -x $1/runtime/bin/java && $(cat "$1"/lib/stoker*.jar | sha256sum) == "$digest"* ]] 2>/dev/null; }
                copy=$cache/${digest:0:16}-$(uname -m)
                """;
        List<String> said = run(
                prelude + "say \"$(uname -m)\"; for folder in " + Shell.quoteAscii(local.folder())
                        + " \"$copy\"; do if has \"$folder\"; then say \"$folder\"; fi; done",
                1);
        if (said.size() > 1) {
            return said.get(1);
        }
        if (!said.getFirst().equals(local.processor())) {
            throw new StorageException(
                    "it is " + said.getFirst() + ", and this Stoker is built for " + local.processor());
        }
        notices.accept("copying Stoker to " + name);
        // Unpack elsewhere and rename, since hosts that share a home directory may copy at the same time.
        String unpack = prelude + """
                mkdir -p "$cache" && draft=$(mktemp -d "$cache/.draft-XXXXXX") || exit
                trap 'rm -rf "$draft"' EXIT
                tar -x --no-same-owner -f - -C "$draft" || exit
                has "$copy" || { rm -rf "$copy"; mv -T "$draft" "$copy"; }
                has "$copy" && say "$copy"
                """;
        return answers(send(unpack, local.folder(), COPY_DEADLINE), 1).getFirst();
    }

    /** Starts a bash line that survives the connection. */
    void start(String tag, String line) {
        run("tag=" + tag + " line=" + Shell.quoteAscii(line) + "\n" + """
                (umask 77 && mkdir -p "$state" && cd "$state" && : >"$tag.log" && : >"$tag.pid" &&
                  printf '(%s) & trap : TERM\\nuntil wait; do :; done\\nrm -f "$0" "${0%%.sh}.pid"\\n' "$line" >"$tag.sh") || exit
                find "$state" -name '*.log' -mtime +30 -delete
                setsid bash "$state/$tag.sh" </dev/null >>"$state/$tag.log" 2>&1 &
                echo $! >"$state/$tag.pid" || { kill $!; exit 1; }
                say started
                """, 1);
    }

    void stop(String tag) {
        run("if alive " + tag + "; then kill -TERM -- \"-$pid\"; fi", 0);
    }

    String log(String tag) {
        return String.join(
                "\n",
                run("tail -n 20 \"$state/" + tag + ".log\" | while IFS= read -r line; do say \"$line\"; done", 0));
    }

    private List<String> run(String script, int leastAnswers) {
        return answers(send(script, "-", DEADLINE), leastAnswers);
    }

    /** With a {@code folder} other than "-", its archive follows the script. Bash reads all that is in braces first. */
    private Captured send(String script, String folder, long deadline) {
        Map<String, String> environment = new LinkedHashMap<>(ssh.environment());
        environment.put("STOKER_SCRIPT", "{\n" + PRELUDE + script + "\nexit\n}");
        List<String> command = new ArrayList<>(List.of(Bash.path(), "-c", FEED, folder));
        List<String> arguments = new ArrayList<>(List.of("-T"));
        // Nobody is there to answer a prompt, so an unknown host key is an error, as a changed one is.
        Stream.of(
                        "BatchMode=yes",
                        "ConnectTimeout=10",
                        "ServerAliveInterval=10",
                        "ClearAllForwardings=yes",
                        "RemoteCommand=none")
                .forEach(option -> arguments.add("-o" + option));
        arguments.addAll(List.of("--", name, "bash -s"));
        command.addAll(ssh.command(arguments));
        return Captured.run(command, environment, deadline);
    }

    private static List<String> answers(Captured result, int least) {
        List<String> said = result.text()
                .lines()
                .filter(line -> line.startsWith(MARK))
                .map(line -> line.substring(MARK.length()))
                .toList();
        if (result.succeeded() && said.size() >= least) {
            return said;
        }
        // A banner comes first, and the cause last.
        throw new StorageException(result.stderr()
                .strip()
                .lines()
                .reduce((earlier, later) -> later)
                .orElse(result.succeeded() ? "it did not run bash" : result.complaint()));
    }
}
