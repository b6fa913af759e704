package dev.stoker.pool;

import dev.stoker.model.Shell;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The bash line that runs an allocation's agent. It is printable ASCII, so it means the same wherever it is sent.
 *
 * @param setup the user's bash line, or empty
 * @param installation the folder of this Stoker, which other machines may or may not have
 * @param arguments for {@code stoker}, before the allocation's number
 * @param restarts whether tasks outlive an agent that crashes, so that another should come to adopt them
 */
public record Launch(String setup, String installation, List<String> arguments, boolean restarts) {
    /** For a provider that only lists and stops. */
    public static final Launch NONE = new Launch("", "", List.of(), false);

    Launch from(String otherInstallation) {
        return new Launch(setup, otherInstallation, arguments, restarts);
    }

    String line(int number) {
        return setupLine() + " && " + agentLine(number, "");
    }

    String setupLine() {
        return "eval " + Shell.quoteAscii(setup);
    }

    /** {@code prefix} is shell words to put before the program. */
    String agentLine(int number, String prefix) {
        String own = Shell.quoteAscii(installation + "/bin/stoker");
        String agent = prefix + "\"$([ -x " + own + " ] && printf %s " + own + " || echo stoker)\" "
                + arguments.stream().map(Shell::quoteAscii).collect(Collectors.joining(" ")) + " " + number;
        // The shell must outlast TERM: its end is the allocation's, and the agent has tasks to hand back first.
        return "{ stoker_tries=" + (restarts ? 5 : 1) + "; trap stoker_tries=0 TERM; while " + agent
                + "; stoker_code=$?; ((stoker_code != 0 && stoker_code != 2 && --stoker_tries > 0)); do sleep 1; done;"
                + " (exit $stoker_code); }";
    }
}
