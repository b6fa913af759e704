package dev.stoker.pool;

import dev.stoker.model.Placeholders;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The bash line that runs an allocation's agent. It is printable ASCII, so it means the same wherever it is sent.
 *
 * @param installation the folder of this Stoker, which other machines may or may not have
 * @param arguments for {@code stoker}, before the allocation's number
 */
public record Launch(Startup startup, String installation, List<String> arguments, OnCrash onCrash) {
    /** For a provider that only lists and stops. */
    public static final Launch NONE = new Launch(new Startup("", 0, 0), "", List.of(), OnCrash.END);

    /**
     * The allocation ends with this shell, so it passes TERM on and waits while the agent hands its tasks back. The agent
     * runs in the background, since bash runs no trap while a command is in the foreground.
     */
    private static final String SUPERVISOR = """
            { stoker_tries={tries} stoker_pid= stoker_code=143; \
            trap 'stoker_tries=-1; kill $stoker_pid 2>/dev/null' TERM; \
            while ((stoker_tries > 0)); do \
            (trap - INT QUIT; exec {agent}) & stoker_pid=$!; \
            ((stoker_tries > 0)) || kill $stoker_pid; \
            while wait $stoker_pid; stoker_code=$?; kill -0 $stoker_pid 2>/dev/null; do :; done; stoker_pid=; \
            ((stoker_code != 0 && stoker_code != 2 && --stoker_tries > 0)) || break; sleep 1; \
            done; (exit $stoker_code); }""";

    /**
     * How an allocation starts.
     *
     * @param setup the user's bash line, or empty
     * @param gpus of each agent
     * @param within the milliseconds after which the pool stops a machine on which no agent has started
     */
    public record Startup(String setup, int gpus, long within) {}

    /** Where tasks outlive a crashed agent, it is restarted so that it adopts them. */
    public enum OnCrash {
        END,
        RESTART
    }

    /** Runs the installation of Stoker that this process runs from. */
    public static Launch of(Startup startup, List<String> arguments, OnCrash onCrash) {
        String lib = System.getProperty("stoker.lib");
        if (lib == null) {
            throw new StokerException("a pool needs the installed Stoker, which its machines can run");
        }
        return new Launch(startup, lib.substring(0, lib.lastIndexOf('/')), arguments, onCrash);
    }

    public Launch from(String otherInstallation) {
        return new Launch(startup, otherInstallation, arguments, onCrash);
    }

    public String line(int number) {
        return setupLine() + " && " + agentLine(number, "");
    }

    public String setupLine() {
        return "eval " + Shell.quoteAscii(startup.setup);
    }

    /** {@code prefix} is shell words to put before the program. */
    public String agentLine(int number, String prefix) {
        String own = Shell.quoteAscii(installation + "/bin/stoker");
        String agent = prefix + "\"$([ -x " + own + " ] && printf %s " + own + " || echo stoker)\" "
                + arguments.stream().map(Shell::quoteAscii).collect(Collectors.joining(" ")) + " " + number;
        return Placeholders.fill(SUPERVISOR, Map.of("tries", onCrash == OnCrash.RESTART ? "5" : "1", "agent", agent));
    }
}
