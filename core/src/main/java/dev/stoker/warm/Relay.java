package dev.stoker.warm;

import dev.stoker.model.Shell;
import dev.stoker.model.Text;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The keeper's side of {@code relay.py}: bash that hands a task to a client that has stayed, if there is one. */
final class Relay {
    /** What any pipe takes without a reader's help, less the room for a pid. */
    private static final int LONGEST_REQUEST = 4000;

    /**
     * A named pipe opens at once only for both reading and writing. Without a relay, the answers are at their end. One
     * that does not answer may have been stopped. A new shell does the waiting, because bash cannot close the copies
     * that it keeps of the keeper's own streams.
     */
    private static final String ASK = """
            __stoker_relay=FOLDER/$$
            if [[ -p $__stoker_relay.answers ]] &&
              { exec 7<>"$__stoker_relay.answers" 9<"$__stoker_relay.answers" 7>&- 8<>"$__stoker_relay.asks"; } 2>&- &&
              ! read -t 0 -u 9 && echo "$BASHPID REQUEST" >&8
            then
              read -r -t 5 -u 9 __stoker
              (($? > 128)) && __stoker= && kill -CONT -- -$$
              if [[ $__stoker == "$BASHPID" ]]; then
                trap '' {1..31} {34..64}
                exec -c /bin/sh -c 'echo begin >&8; read -r code <&9; exit "${code:-137}"' stoker-client
              fi
            fi
            exec 7>&- 8>&- 9<&-""";

    private final String folder;
    private final Set<String> everSet = new HashSet<>();

    Relay(Path folder) {
        this.folder = Shell.quoteAscii(OsPaths.text(folder));
    }

    /** The file that the keeper runs for this word; nothing if that depends on the task's directory. */
    static Optional<Path> program(String word, Map<String, String> environment) {
        List<String> starts = word.contains("/")
                ? List.of(word)
                : List.of(environment.getOrDefault("PATH", "").split(":", -1));
        return starts.stream().allMatch(start -> start.startsWith("/"))
                ? OsPaths.program(word, environment, Path.of("/"))
                : Optional.empty();
    }

    /** {@link Helper#START} for a client that may stay, if {@code program} turns out to be Python itself. */
    static String startAndStay(Path program) {
        return Helper.START.replace("main()", "main(bytes.fromhex('" + hex(OsPaths.text(program)) + "'))");
    }

    /** The relay has an earlier task's environment, so it is told of each variable that any task has been given. */
    String ask(List<String> command, Map<String, String> environment, Map<String, String> variables) {
        everSet.addAll(variables.keySet());
        List<String> words = new ArrayList<>();
        for (String name : everSet) {
            String value = variables.getOrDefault(name, environment.get(name));
            words.add(value == null ? name : name + "=" + value);
        }
        words.add("");
        words.addAll(command);
        String request = hex(String.join("\0", words));
        // The user's text goes in last, so that none of it is taken for a blank.
        return request.length() > LONGEST_REQUEST
                ? ""
                : ASK.replace("REQUEST", request).replace("FOLDER", folder);
    }

    private static String hex(String text) {
        return HexFormat.of().formatHex(Text.encode(text));
    }
}
