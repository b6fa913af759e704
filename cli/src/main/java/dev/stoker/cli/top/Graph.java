package dev.stoker.cli.top;

import dev.stoker.service.machine.Trends;
import java.util.ArrayList;
import java.util.List;

/** Percentages as columns of blocks, the latest on the right. */
final class Graph {
    private static final String BLOCKS = " ▁▂▃▄▅▆▇█";
    private static final int EIGHTHS = 8;

    private Graph() {}

    /** Top row first. Zero is a thin line and unknown is blank; 100 leaves a gap, which keeps stacked graphs apart. */
    static List<String> rows(List<Integer> percents, int columns, int height) {
        List<Integer> shown = percents.subList(Math.max(0, percents.size() - columns), percents.size());
        List<String> rows = new ArrayList<>();
        for (int row = height - 1; row >= 0; row--) {
            StringBuilder line = new StringBuilder(" ".repeat(columns - shown.size()));
            for (int percent : shown) {
                int level = percent == Trends.UNKNOWN
                        ? 0
                        : 1 + (Math.min(100, percent) * (height * EIGHTHS - 2) + 50) / 100;
                line.append(BLOCKS.charAt(Math.clamp(level - (long) row * EIGHTHS, 0, EIGHTHS)));
            }
            rows.add(line.toString());
        }
        return rows;
    }
}
