package dev.stoker.pause;

import dev.stoker.json.Json;
import java.util.List;

/**
 * How a {@link Step} went.
 *
 * @param pids the processes that use CUDA
 * @param cause why it is not done
 */
public record Answer(Kind kind, List<Integer> pids, String cause) {
    public enum Kind {
        DONE,
        /** Nothing has been changed. */
        REFUSED,
        /** A call has failed, crashed or hung. Only the driver knows the state of the processes. */
        UNSURE,
        /** A process can never use its GPU again. */
        BROKEN
    }

    public static Answer done(List<Integer> pids) {
        return new Answer(Kind.DONE, pids, "");
    }

    public static Answer of(Kind kind, String cause) {
        return new Answer(kind, List.of(), cause);
    }

    static Answer from(Json json) {
        return new Answer(json.choice("kind", Kind.class), json.integers("pids"), json.string("cause"));
    }

    Json json() {
        return new Json().put("kind", kind).put("pids", pids).put("cause", cause);
    }
}
