package dev.stoker.source.directory;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Limits;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * The job of a shared directory. It is written once, and holds no environment.
 *
 * @param inputs the digest of the job's lines and rows
 * @param lease in milliseconds
 */
public record Manifest(JobSpec spec, int tasks, String inputs, long lease, long createdAt) {
    static final int VERSION = 1;
    private static final int LONGEST_NUMBER = 18;

    Json json() {
        return new Json()
                .put("version", VERSION)
                .put("spec", SpecJson.of(spec))
                .put("tasks", tasks)
                .put("inputs", inputs)
                .put("lease", lease)
                .put("created_at", createdAt);
    }

    static Manifest parse(String text, String path) {
        try {
            Json json = Json.parse(text);
            if (json.number("version") > VERSION) {
                throw new StokerException(path + " has format " + json.number("version")
                        + " from a newer Stoker, and this one reads format " + VERSION + "; upgrade Stoker");
            }
            Manifest manifest = new Manifest(
                    SpecJson.spec(json.object("spec")),
                    json.integer("tasks"),
                    json.string("inputs"),
                    json.number("lease"),
                    json.number("created_at"));
            if (manifest.tasks < 1
                    || manifest.tasks > Limits.TASKS
                    || manifest.lease < Units.SECOND
                    || !manifest.inputs.matches("\\p{XDigit}+")
                    || !hasPoints(manifest.spec.work(), manifest.tasks)) {
                throw new Json.MalformedException("a value is out of range");
            }
            return manifest;
        } catch (Json.MalformedException | UsageException e) {
            throw new UsageException(
                    path + " is not a manifest of Stoker's: " + e.getMessage() + "; choose another directory", e);
        }
    }

    /** How another job's tasks differ from these, if they do. */
    public Optional<String> difference(Manifest other) {
        Work ours = spec.work();
        Work theirs = other.spec.work();
        Map<String, Function<Manifest, String>> aspects = new LinkedHashMap<>();
        aspects.put(
                "command",
                manifest -> Optional.ofNullable(manifest.spec.work().template())
                        .map(Command::shellLine)
                        .orElse("a file of commands"));
        aspects.put(
                "number of " + (ours.names().contains("chunks") ? "chunks" : "tasks"),
                manifest -> Integer.toString(manifest.tasks));
        aspects.put("parameters", manifest -> manifest.spec.work().names().toString());
        aspects.put(
                "order",
                manifest -> manifest.spec
                        .work()
                        .seed()
                        .map(seed -> "--seed " + seed)
                        .orElse("not shuffled"));
        aspects.put("--shuffle", manifest -> manifest.spec.work().shuffle() == null ? "not given" : "given");
        for (Map.Entry<String, Function<Manifest, String>> aspect : aspects.entrySet()) {
            if (!aspect.getValue().apply(this).equals(aspect.getValue().apply(other))) {
                return Optional.of(aspect.getKey() + ": " + aspect.getValue().apply(this) + " there, "
                        + aspect.getValue().apply(other) + " here");
            }
        }
        if (!Objects.equals(ours.draws(), theirs.draws())) {
            return Optional.of("the laws of --random");
        }
        Optional<String> axis = ours.axes().stream()
                .filter(each -> !theirs.axes().contains(each))
                .findFirst()
                .map(each -> "the values of " + each.name());
        return axis.isPresent() || (inputs.equals(other.inputs) && ours.equals(theirs))
                ? axis
                : Optional.of("the " + (ours.template() == null ? "lines of the command file" : "rows of the table"));
    }

    /** Whether each index gives a point. A shuffle of too few would never end. */
    private static boolean hasPoints(Work work, int tasks) {
        boolean sound = work.rows() > 0
                && work.addedFrom() == null
                && work.leader() == null
                && (work.shuffle() == null || work.shuffle().size() >= tasks)
                && work.axes().stream()
                        .flatMap(axis -> axis.segments().stream())
                        .allMatch(values -> values.size() > 0
                                && !(values instanceof Axis.Range range && range.width() > LONGEST_NUMBER));
        try {
            return sound && work.points(1) >= (work.template() == null ? 1 : tasks);
        } catch (UsageException tooMany) {
            return false;
        }
    }
}
