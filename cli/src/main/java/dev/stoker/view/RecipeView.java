package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.Origin;
import dev.stoker.model.Text;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.repeat.Recipe;
import dev.stoker.service.repeat.Rerun;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** {@code stoker show} and {@code stoker rerun}. */
public final class RecipeView {
    private RecipeView() {}

    /** All but the command are comments, so that bash can run the whole. */
    public static List<String> lines(Recipe recipe) {
        Job job = recipe.job();
        Origin origin = job.spec().origin();
        List<String> comments = new ArrayList<>();
        comments.add("Job " + job.reference() + ", " + Text.count(job.tasks(), "task") + ", submitted "
                + DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm xxx", Locale.ROOT)
                        .format(Instant.ofEpochMilli(job.createdAt()).atZone(ZoneId.systemDefault()))
                + (recipe.original() == null ? "" : " as a rerun of job " + recipe.original()));
        comments.add("Code: "
                + (origin.commit().isEmpty()
                        ? "no git commit was recorded"
                        : "commit " + origin.commit() + (origin.edited() ? ", with uncommitted edits" : "")));
        if (origin.isSnapshot()) {
            comments.add("Snapshot: " + origin.runDirectory());
        }
        recipe.caveats().forEach(caveat -> comments.add("Note: " + caveat));
        return Stream.concat(
                        comments.stream().map(comment -> "# " + Text.printable(comment)), Stream.of(recipe.command()))
                .toList();
    }

    public static Json json(JobStatus status, Recipe recipe) {
        return StatusJson.job(status)
                .put("rerun_of", recipe.original())
                .put("command", recipe.command())
                .put("caveats", recipe.caveats());
    }

    public static Json json(Inspector inspector, List<Rerun.Repeated> reruns) {
        return new Json()
                .put(
                        "jobs",
                        reruns.stream()
                                .map(rerun -> StatusJson.job(
                                                inspector.handle(rerun.job()).status())
                                        .put("rerun_of", StatusJson.id(rerun.original())))
                                .toList());
    }
}
