package dev.stoker.service.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.JobSettings;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Needs;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskId;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FastAdviceTest {
    private static final Needs AUTO = Needs.ONE_DEVICE.withVram(Needs.AUTO_VRAM);

    private final List<FastAdvice.Ended> tasks = new ArrayList<>();

    private void ran(String gpu, long from, long time, Usage usage, boolean succeeded, boolean python) {
        List<String> gpus = gpu.isEmpty() ? List.of() : List.of(gpu);
        Booking booking = new Booking(gpus, Needs.WHOLE, 0, List.of(), 0);
        Attempt.Location location = new Attempt.Location("here", booking, gpus, 0, new KeeperId("", 0, 0, 0), "");
        Ending ending = new Ending(new Outcome.Exited(succeeded ? 0 : 1), from + time, usage);
        tasks.add(new FastAdvice.Ended(
                new Attempt(tasks.size(), new TaskId(1, tasks.size()), 1, from, location, "", null, ending),
                succeeded,
                python));
    }

    private void trained(int count, int atOnce, Usage usage) {
        for (int i = 0; i < count; i++) {
            ran("0", i / atOnce * Units.HOUR, Units.HOUR, usage, true, true);
        }
    }

    private void ranOnCpu(int count, int atOnce, long time, boolean python) {
        for (int i = 0; i < count; i++) {
            ran("", i / atOnce * time, time, Usage.UNKNOWN, true, python);
        }
    }

    private static Usage used(long gibibytes, @Nullable Long utilisation, @Nullable Long busySms) {
        return new Usage(gibibytes * Units.GIB, null, utilisation, busySms);
    }

    private List<String> advice(Needs needs, Policy policy) {
        return new FastAdvice(needs, policy, tasks, true).lines(_ -> 80 * Units.GIB);
    }

    private List<String> advice() {
        return advice(Needs.ONE_DEVICE, Policy.DEFAULT);
    }

    @ParameterizedTest
    @CsvSource({
        "19, 9, kept 9% of the SMs busy",
        "99, 9, kept 9% of the SMs busy",
        "19, , computed 19% of the time",
    })
    void smallTasksThatWaitedForACardCouldShareIt(long utilisation, @Nullable Long busySms, String reason) {
        trained(2, 1, used(4, utilisation, busySms));

        assertThat(advice())
                .containsExactly("Tasks used at most 4G of 80G and " + reason
                        + ". With --fast, which includes --vram auto, several would share each GPU.");
    }

    @ParameterizedTest
    @CsvSource({"4, 97, 83", "4, 60, ", "40, 19, 9", "4, , "})
    void nothingIsSaidOfACardThatWasFullOrUnread(long gibibytes, @Nullable Long utilisation, @Nullable Long busySms) {
        trained(20, 1, used(gibibytes, utilisation, busySms));

        assertThat(advice()).isEmpty();
    }

    @Test
    void nothingIsSaidWhenEachTaskHadACardOfItsOwn() {
        ran("0", 0, Units.HOUR, used(4, 19L, 9L), true, true);
        ran("1", 0, Units.HOUR, used(4, 19L, 9L), true, true);

        assertThat(advice()).isEmpty();
    }

    @Test
    void nothingIsSaidToAJobThatPackedOrSetItsOwnLimit() {
        trained(20, 1, used(4, 19L, 9L));

        assertThat(advice(AUTO, Policy.DEFAULT)).isEmpty();
        assertThat(advice(Needs.ONE_DEVICE, Policy.DEFAULT.with(JobSettings.JOBS, 1)))
                .isEmpty();
        assertThat(advice(Needs.ONE_DEVICE, Policy.DEFAULT.with(Policy.Trait.TAKES_DEVICES)))
                .isEmpty();
    }

    @Test
    void theMemoryOfAFailedTaskCounts() {
        trained(20, 1, used(4, 19L, 9L));
        ran("0", Units.DAY, Units.MINUTE, used(79, 19L, 9L), false, true);

        assertThat(advice()).isEmpty();
    }

    @Test
    void aFewReadingsDoNotSpeakForTheRest() {
        trained(2, 1, used(4, 19L, 9L));
        ran("0", Units.DAY, Units.DAY, Usage.UNKNOWN, true, true);

        assertThat(advice()).isEmpty();
    }

    @Test
    void aCardOfUnknownSizeIsTakenToBeSmallAndASampleIsCalledOne() {
        trained(2, 1, used(2, 19L, 9L));
        assertThat(new FastAdvice(Needs.ONE_DEVICE, Policy.DEFAULT, tasks, false).lines(_ -> null))
                .singleElement()
                .asString()
                .startsWith("The first 2 tasks used at most 2G of GPU memory and kept 9%");

        ran("0", Units.DAY, Units.HOUR, used(6, 19L, 9L), true, true);
        assertThat(new FastAdvice(Needs.ONE_DEVICE, Policy.DEFAULT, tasks, false).lines(_ -> null))
                .isEmpty();
    }

    @Test
    void tasksThatTookTurnsOnACardAreToldOfMps() {
        trained(8, 4, used(4, 100L, 37L));

        assertThat(advice(AUTO, Policy.DEFAULT))
                .singleElement()
                .asString()
                .contains("100% of the time", "37% of their SMs", "--mps");
        assertThat(advice(AUTO, Policy.DEFAULT.with(JobSettings.MPS))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"4, 100, 83", "4, 100, ", "4, 40, 20", "1, 100, 37"})
    void mpsIsNotAdvisedWithoutSignsOfTakingTurns(int atOnce, long utilisation, @Nullable Long busySms) {
        trained(8, atOnce, used(4, utilisation, busySms));

        assertThat(advice(AUTO, Policy.DEFAULT)).isEmpty();
    }

    @Test
    void manyShortPythonTasksAreToldOfWarmWithoutAGpu() {
        ranOnCpu(24, 2, 4 * Units.SECOND, true);

        assertThat(advice())
                .singleElement()
                .asString()
                .contains("24 Python tasks took about 4s each", "--fast", "--warm");
        assertThat(advice(Needs.ONE_DEVICE, Policy.DEFAULT.with(JobSettings.WARM)))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"7, 1, 4000, true", "24, 8, 4000, true", "24, 2, 40, true", "24, 2, 600000, true", "24, 2, 4000, false"
    })
    void warmIsNotAdvisedForFewOrLongOrTrivialOrOtherTasks(int count, int atOnce, long time, boolean python) {
        ranOnCpu(count, atOnce, time, python);

        assertThat(advice()).isEmpty();
    }
}
