package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ShuffleTest {
    @Property(seed = "1", tries = 100)
    void everyNumberComesOnce(@ForAll long seed, @ForAll @IntRange(min = 1, max = 600) int size) {
        assertThat(first(size, new Shuffle(seed, size)).sorted().toArray())
                .isEqualTo(LongStream.range(0, size).toArray());
    }

    @Test
    void theOrderThatStoredJobsDependOnIsUnchanged() {
        assertThat(first(10, new Shuffle(42, 10))).containsExactly(2L, 9L, 1L, 5L, 3L, 7L, 0L, 4L, 8L, 6L);
        assertThat(first(5, new Shuffle(-7, 1_000_000_000)))
                .containsExactly(15356160L, 775530005L, 949077136L, 429022388L, 789443241L);
    }

    @Test
    void theLargestGridCanBeSampled() {
        assertThat(first(100, new Shuffle(1, Long.MAX_VALUE)))
                .doesNotHaveDuplicates()
                .allMatch(point -> point >= 0);
    }

    private static LongStream first(int count, Shuffle shuffle) {
        return LongStream.range(0, count).map(shuffle::at);
    }
}
