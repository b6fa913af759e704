package dev.stoker.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RampTest {
    private static final long HOUR = 3600 * Units.SECOND;
    private static final HostRoom.Appetite LIGHT = new HostRoom.Appetite(0.01, Units.GIB);

    @ParameterizedTest
    @ValueSource(strings = {"mlp", "resnet", "transformer"})
    void aSweepOfShortTasksIsNearlyAsFastAsFourteenAtOnce(String model) {
        for (int variant = 0; variant < 8; variant++) {
            MeasuredCard card = new MeasuredCard(model, "mps");
            card.hasGpm = (variant & 1) == 0;
            card.hidesPids = (variant & 2) != 0;
            card.noise = (variant & 4) == 0 ? 0 : 0.2;

            assertThat((double) card.fixed(96, 14).took() / card.ramped(96).took())
                    .as("variant %d", variant)
                    .isGreaterThanOrEqualTo(0.8);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "mlp, mps, true, 16",
        "resnet, mps, true, 16",
        "transformer, mps, true, 16",
        "mlp, sliced, true, 16",
        "resnet, sliced, true, 8",
        "transformer, sliced, true, 16",
        "mlp, mps, false, 16",
        "resnet, mps, false, 16",
        "transformer, mps, false, 16",
        "mlp, sliced, false, 8",
        "resnet, sliced, false, 5",
        "transformer, sliced, false, 8"
    })
    void theCardEndsTheGrowthWhereTheHostWouldNot(String model, String mode, boolean hasGpm, int expected) {
        MeasuredCard card = new MeasuredCard(model, mode);
        card.hasGpm = hasGpm;
        card.hostCores = 256;
        card.hostMemory = 1024 * Units.GIB;
        card.work = HOUR / 60;
        // The table ends at 14, where these two still gain, so they are tried once more.
        boolean gainsToTheEnd = hasGpm && mode.equals("mps") && !model.equals("resnet");

        assertThat(card.ramped(64).mostAtOnce()).isEqualTo(gainsToTheEnd ? 2 * expected : expected);
    }

    @ParameterizedTest
    @CsvSource({"mps, true", "mps, false", "sliced, true", "sliced, false"})
    void aTaskThatFillsTheCardStaysAloneHoweverLongItPrepares(String mode, boolean hasGpm) {
        for (long preparation : List.of(800L, HOUR / 10)) {
            MeasuredCard card = new MeasuredCard("large", mode);
            card.hasGpm = hasGpm;
            card.preparation = preparation;
            card.noise = 0.1;

            assertThat(card.ramped(12)).isEqualTo(card.fixed(12, 1));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void longRunsShareSoonAfterTheFirstHasMadeItsImports(boolean hidesPids) {
        MeasuredCard card = new MeasuredCard("resnet", "mps");
        card.hidesPids = hidesPids;
        card.imports = 12 * Units.SECOND;
        card.work = HOUR / 6;
        MeasuredCard.Outcome outcome = card.ramped(16);

        assertThat(outcome.sharedAt()).isBetween(14 * Units.SECOND, 16 * Units.SECOND);
        assertThat(outcome.took()).isLessThan(card.fixed(16, 16).took() + 60 * Units.SECOND);
    }

    @ParameterizedTest
    @CsvSource({"12000, 800, 100", "1000, 20000, 100", "1000, 800, 1000"})
    void slowStartsAndRareReadingsDoNotEndTheGrowth(long imports, long preparation, long readEvery) {
        MeasuredCard card = new MeasuredCard("transformer", "mps");
        card.imports = imports;
        card.preparation = preparation;
        card.readEvery = readEvery;

        assertThat(card.ramped(200).mostAtOnce()).isEqualTo(16);
    }

    @ParameterizedTest
    @CsvSource({"2, 128, 1, 2", "6, 128, 1, 6", "16, 128, 4, 4", "16, 16, 1, 5", "2, 128, 0.01, 32"})
    void theHostsCoresAndMemoryEndTheGrowth(int cores, long gibibytes, double coresEach, int expected) {
        MeasuredCard card = new MeasuredCard("mlp", "mps");
        card.hostCores = cores;
        card.hostMemory = gibibytes * Units.GIB;
        card.appetite = new HostRoom.Appetite(coresEach, 3 * Units.GIB);
        card.work = HOUR / 60;

        assertThat(card.ramped(64).mostAtOnce()).isEqualTo(expected);
    }

    @Test
    void nobodyJoinsWhileTheFirstTasksMemoryGrows() {
        Ramp ramp = new Ramp(false);
        for (int second = 1; second <= 20; second++) {
            observe(ramp, second, 1, second * Units.GIB, 10, 64);
        }
        assertThat(ramp.level()).isEqualTo(Sharing.Level.FIRST);

        LongStream.rangeClosed(21, 23).forEach(second -> observe(ramp, second, 1, 20 * Units.GIB, 10, 64));
        assertThat(ramp.level().tasks()).isEqualTo(2);
    }

    @Test
    void tasksThatLeaveTheCardIdleShareItOnceOneHasEnded() {
        Ramp ramp = new Ramp(false);
        Reading idle = reading(1, Units.GIB, 0);
        for (int second = 0; second < 103; second++) {
            assertThat(ramp.level().tasks()).isEqualTo(1);
            Map<Long, Long> marks = Map.of(second < 100 ? 1L : 2L, 1L);
            ramp.observe(new Ramp.Sight(second * 1000L, idle, marks, 0, 0), new HostRoom(4, 64 * Units.GIB), LIGHT);
        }

        assertThat(ramp.level().tasks()).isEqualTo(2);
    }

    @Test
    void adoptedTasksSetTheLevelAndALackOfHostMemoryLowersIt() {
        Ramp ramp = new Ramp(false);

        observe(ramp, 0, 8, Units.GIB, 50, 64);
        assertThat(ramp.level().tasks()).isEqualTo(8);

        observe(ramp, 1, 8, Units.GIB, 50, -3);
        assertThat(ramp.level()).isEqualTo(new Sharing.Level(5, Obstacle.Kind.HOST_BUSY));
    }

    private static void observe(Ramp ramp, long second, int tasks, long memory, long utilisation, long spareGibibytes) {
        Map<Long, Long> marks = LongStream.rangeClosed(1, tasks).boxed().collect(Collectors.toMap(id -> id, id -> id));
        ramp.observe(
                new Ramp.Sight(second * Units.SECOND, reading(tasks, memory, utilisation), marks, 0, 0),
                new HostRoom(4, spareGibibytes * Units.GIB),
                LIGHT);
    }

    private static Reading reading(int tasks, long memory, long utilisation) {
        return new Reading(
                new Reading.Memory(80 * Units.GIB, tasks * memory, 80 * Units.GIB - tasks * memory),
                utilisation,
                null,
                null,
                LongStream.rangeClosed(1, tasks)
                        .mapToObj(id -> new Reading.GpuProcess(id, memory, id, "ann", "python"))
                        .toList(),
                null);
    }
}
