package dev.stoker.service.hold;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Device;
import dev.stoker.model.Figure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchResultsTest {
    /** Cards are MODEL:RATE, with a star if other work was on them. A percentage of 0 means not slow. */
    @ParameterizedTest
    @CsvSource({
        "a:900 a:1000, 10 0",
        "a:901 a:1000, 0 0",
        "a:500 b:1000, 0 0",
        "a:500, 0",
        "a:1000 a:1000 a:1150, 0 0 0",
        "a:500 a:500 a:1000, 33 33 0",
        "a:800 a:990 a:1000 a:5000, 20 0 0 0",
        "a:500* a:1000 a:880, 0 0 12",
        ":500 :1000, 0 0"
    })
    void aCardIsSlowAgainstTheMedianOfTheOthersOfItsModel(String cards, String percentages) {
        List<BenchResults.Row> rows = new ArrayList<>();
        for (String card : cards.split(" ", -1)) {
            String[] parts = card.replace("*", "").split(":", -1);
            Device device = new Device(
                    Device.Kind.NVIDIA, "GPU-" + rows.size(), "" + rows.size(), parts[0], List.of(), Map.of());
            Figure figure = new Figure(Figure.Measure.FP32, "fma", Long.valueOf(parts[1]), null);
            rows.add(new BenchResults.Row(device, List.of(figure), null, card.endsWith("*")));
        }
        BenchResults sheet = new BenchResults(0, rows, List.of(), null);

        assertThat(rows.stream()
                        .map(row ->
                                "" + sheet.slowBy(row, row.figures().getFirst()).orElse(0)))
                .containsExactly(percentages.split(" ", -1));
    }
}
