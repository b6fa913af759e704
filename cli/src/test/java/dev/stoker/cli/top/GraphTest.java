package dev.stoker.cli.top;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.service.machine.Trends;
import java.util.List;
import org.junit.jupiter.api.Test;

class GraphTest {
    @Test
    void unknownIsBlankZeroIsALineAndTheLatestIsOnTheRight() {
        List<Integer> percents = List.of(100, Trends.UNKNOWN, 0, 50, 100);

        assertThat(Graph.rows(percents, 4, 1)).containsExactly(" ▁▄▇");
        assertThat(Graph.rows(percents, 6, 2)).containsExactly(" ▇   ▇", " █ ▁██");
        assertThat(Graph.rows(percents, 0, 1)).containsExactly("");
    }
}
