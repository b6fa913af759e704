package dev.stoker.service.results;

import dev.stoker.model.Curve;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.Text;
import dev.stoker.process.LogFile;
import java.io.IOException;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/** The curve of a metric that was not stored, from a log. Its steps count the values from 1. */
final class LogCurve {
    private static final int BLOCK = 1 << 18;

    private LogCurve() {}

    static @Nullable Curve read(Metric metric, LogFile log) {
        Curve.Builder curve = new Curve.Builder();
        try (LogFile.Reader file = log.open()) {
            for (long start = 0; start < file.size(); ) {
                byte[] block = file.read(start, start + BLOCK);
                int end = block.length;
                while (block.length == BLOCK && end > BLOCK / 2 && block[end - 1] != '\n') {
                    end--;
                }
                for (String line : Text.decode(block, 0, end)
                        .replaceAll("\\e\\[[0-9;]*m", "")
                        .lines()
                        .toList()) {
                    for (Matcher match = metric.pattern().matcher(line); match.find(); ) {
                        Double value = MetricPattern.value(String.valueOf(match.group(MetricPattern.group(match))));
                        if (value != null) {
                            curve.add(new Curve.Point((double) (curve.reports() + 1), value));
                        }
                    }
                }
                start += end;
            }
        } catch (IOException e) {
            return null;
        }
        return curve.reports() == 0 ? null : curve.build();
    }
}
