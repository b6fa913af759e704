package dev.stoker.web;

import dev.stoker.model.Curve;
import dev.stoker.model.Score;
import dev.stoker.model.TaskState;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Picks what is drawn of a job that is too large to draw. */
final class CurveChoice {
    private CurveChoice() {}

    /** The best tasks, then up to {@code mostRunning} running ones, then a sample of all that changes little as the job grows. */
    static List<Score> tasks(List<Score> all, List<Score> best, int mostRunning, int most) {
        record Lot(long number, Score score) {}
        Stream<Score> running =
                all.stream().filter(score -> score.state() == TaskState.RUNNING).limit(mostRunning);
        Stream<Score> sample = all.stream()
                .map(score -> new Lot(new SplittableRandom(score.index()).nextLong(), score))
                .sorted(Comparator.comparingLong(Lot::number))
                .map(Lot::score);
        return Stream.concat(Stream.concat(best.stream(), running), sample)
                .distinct()
                .limit(most)
                .toList();
    }

    /** Evenly spaced, with the first and the last. */
    static List<Curve.Point> points(Curve curve, int most) {
        List<Curve.Point> all = curve.points();
        return all.size() <= most
                ? all
                : IntStream.range(0, most)
                        .mapToObj(i -> all.get(i * (all.size() - 1) / (most - 1)))
                        .toList();
    }
}
