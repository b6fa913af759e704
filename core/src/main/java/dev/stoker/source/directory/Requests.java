package dev.stoker.source.directory;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.PauseRequests;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What users have asked of a shared job, in numbered files like a task's steps.
 *
 * @param number of the last file, or 0
 * @param cancelled whether every unsettled task counts as cancelled
 * @param stopped the attempts that were cancelled one by one
 * @param requeued the attempts that are to end so that their tasks run again
 */
record Requests(int number, boolean cancelled, Set<Long> stopped, Set<Long> requeued, PauseRequests pauses) {
    static final Requests NONE = new Requests(0, false, Set.of(), Set.of(), PauseRequests.NONE);

    boolean stops(@Nullable Attempt attempt) {
        return cancelled || (attempt != null && stopped.contains(attempt.id()));
    }

    /** Reads the files that follow these. */
    Requests advance(Path folder) {
        Requests latest = this;
        while (true) {
            Optional<String> text = SharedFiles.read(folder.resolve(Integer.toString(latest.number + 1)));
            if (text.isEmpty()) {
                return latest;
            }
            latest = latest.then(text.get());
        }
    }

    /** Adds a request. Without {@code cancel} or {@code stop} it only makes agents look at failed tasks again. */
    static void add(Path folder, @Nullable Boolean cancel, @Nullable Long stop) {
        add(folder, new Json().put("cancel", cancel).put("stop", stop));
    }

    static void requeue(Path folder, long attempt) {
        add(folder, new Json().put("requeue", attempt));
    }

    static void add(Path folder, Json request) {
        String text = request.put("id", UUID.randomUUID().toString()) + "\n";
        int number = NONE.advance(SharedFiles.folder(folder)).number + 1;
        while (!SharedFiles.create(folder.resolve(Integer.toString(number)), text)) {
            number++;
        }
    }

    private Requests then(String text) {
        try {
            Json json = Json.parse(text);
            Set<Long> more = new HashSet<>(stopped);
            more.addAll(Stream.ofNullable(json.optionalNumber("stop")).toList());
            Set<Long> again = new HashSet<>(requeued);
            again.addAll(Stream.ofNullable(json.optionalNumber("requeue")).toList());
            return new Requests(
                    number + 1,
                    json.has("cancel") ? json.flag("cancel") : cancelled,
                    more,
                    again,
                    SharedPauses.after(pauses, json));
        } catch (Json.MalformedException damaged) {
            return new Requests(number + 1, cancelled, stopped, requeued, pauses);
        }
    }
}
