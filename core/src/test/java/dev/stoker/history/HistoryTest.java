package dev.stoker.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.json.Json;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToLongFunction;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryTest {
    private static final long NOON = 20_000 * Units.DAY + 12 * Units.HOUR;
    private static final int FIRST_RELEASE_BYTES = 1024 + (2520 + 5760 + 9600) * 64;
    private static final Series.Gpu GPU = new Series.Gpu("", "GPU-a", "0", "Stand-in", 80 * Units.GIB);

    @TempDir
    Path home;

    private History history() {
        return new History(home.resolve("history"));
    }

    private boolean observe(long from, long to, long utilisation) {
        return history()
                .append(Map.of(
                        GPU, List.of(new Observation(from, to, Use.TASK, utilisation, null, utilisation * Units.MIB))));
    }

    private long sum(long span, long now, ToLongFunction<Slice> part) {
        return history().read(now - span, now).stream()
                .flatMap(series -> series.slices().stream())
                .mapToLong(part)
                .sum();
    }

    private Path file() {
        return Disk.list(home.resolve("history")).stream()
                .filter(path -> path.toString().endsWith(".gpu"))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1h", "7d", "300d"})
    void everyResolutionHasTheSameTotals(String span) {
        observe(NOON - 5000, NOON + 25_000, 50);
        observe(NOON + 60_000, NOON + 70_000, 100);

        long reach = Units.parseDuration(span);
        assertThat(sum(reach, NOON + 70_000, Slice::seen)).isEqualTo(40_000);
        assertThat(sum(reach, NOON + 70_000, slice -> slice.utilisation().busy()))
                .isEqualTo(25_000);
    }

    @Test
    void timeThatNobodySawIsNeitherFreeNorZero() {
        observe(NOON, NOON + 10_000, 50);
        history()
                .append(Map.of(
                        GPU, List.of(new Observation(NOON + 20_000, NOON + 30_000, Use.FREE, null, null, null))));

        List<Slice> slices = history().read(NOON, NOON + 29_000).getFirst().slices();
        assertThat(slices).extracting(Slice::seen).containsExactly(10_000L, 0L, 10_000L);
        assertThat(slices).extracting(slice -> slice.utilisation().read()).containsExactly(10_000L, 0L, 0L);
        assertThat(slices).extracting(Slice::peakMemory).containsExactly(50 * Units.MIB, null, null);
    }

    @Test
    void twoWatchersCountNoTimeTwiceAndWaitForEachOther() {
        observe(NOON, NOON + 6000, 100);
        observe(NOON + 1000, NOON + 5000, 100);
        try (ByteLocks other = ByteLocks.open(home.resolve("history/lock"))) {
            assertThat(other.tryLock(0)).isTrue();
            assertThat(observe(NOON + 3000, NOON + 8000, 100)).isFalse();
        }
        assertThat(observe(NOON + 3000, NOON + 8000, 100)).isTrue();

        assertThat(sum(Units.HOUR, NOON + 8000, Slice::seen)).isEqualTo(8000);
    }

    @Test
    void yearsOfReadingsFitTheSameFileAndOldOnesDoNotComeBack() throws IOException {
        long now = NOON;
        for (int day = 0; day < 1000; day++) {
            now += Units.DAY;
            observe(now - 10_000, now, 100);
        }

        assertThat(Files.size(file())).isLessThan(1200 * 1024);
        assertThat(sum(6 * Units.HOUR, now, Slice::seen)).isEqualTo(10_000);
        assertThat(sum(7 * Units.DAY, now, Slice::seen)).isEqualTo(70_000);
        assertThat(sum(900 * Units.DAY, now, Slice::seen)).isEqualTo(400 * 10_000);
    }

    @Test
    void recordingGoesOnAfterTheClockIsSetBack() {
        observe(NOON, NOON + 10_000, 100);
        observe(NOON + Units.HOUR, NOON + Units.HOUR + 10_000, 100);
        observe(NOON, NOON + 20_000, 100);

        assertThat(history().read(NOON, NOON + 19_000).getFirst().slices())
                .extracting(Slice::seen)
                .containsExactly(10_000L, 10_000L);
    }

    @Test
    void aDamagedFileIsUnknownTimeAndIsWrittenAgain() throws IOException {
        observe(NOON, NOON + 10_000, 100);
        byte[] junk = new byte[(int) Files.size(file())];
        new Random(1).nextBytes(junk);
        Files.write(file(), junk);
        assertThat(history().read(NOON, NOON + 10_000)).isEmpty();

        observe(NOON + 10_000, NOON + 15_000, 100);
        assertThat(sum(Units.HOUR, NOON + 15_000, Slice::seen)).isEqualTo(5000);
    }

    @Test
    void aNewerFormatIsRefusedAndLeftAlone() throws IOException {
        observe(NOON, NOON + 10_000, 100);
        Files.writeString(file(), "{\"version\":2}\n");
        observe(NOON + 10_000, NOON + 20_000, 100);

        assertThat(file()).hasContent("{\"version\":2}");
        assertThatThrownBy(() -> history().read(NOON, NOON + 1)).hasMessageContaining("newer Stoker");
    }

    static List<Path> releases() {
        return Disk.list(Path.of(System.getProperty("stoker.project"), "cli/src/test/formats"));
    }

    /** {@code testing/record-formats} kept a GPU half busy for 20 seconds. */
    @ParameterizedTest
    @MethodSource("releases")
    void whatEachReleaseStoredOpensAtEveryResolutionAndGoesOn(Path release) throws IOException {
        byte[] stored;
        try (InputStream in = new GZIPInputStream(Files.newInputStream(release.resolve("history/0.gpu.gz")))) {
            stored = in.readAllBytes();
        }
        Json header = Json.parse(Text.decode(stored).lines().findFirst().orElseThrow());
        Series.Gpu gpu = new Series.Gpu("", header.string("key"), "0", "Stand-in GPU", null);
        long end = header.number("until");
        // Makes the file, under this GPU's name.
        history().append(Map.of(gpu, List.of(new Observation(end - 1, end, Use.FREE, null, null, null))));
        Files.write(file(), stored);

        assertThat(history().read(end - Units.HOUR, end).getFirst().gpu().model())
                .isEqualTo(gpu.model());
        history().append(Map.of(gpu, List.of(new Observation(end - 5000, end + 5000, Use.OTHER, null, 30L, null))));

        for (long span : List.of(Units.HOUR, 7 * Units.DAY, 300 * Units.DAY)) {
            long read = sum(span, end + 5000, slice -> slice.utilisation().read(Use.TASK));
            assertThat(read).isBetween(10_000L, 25_000L);
            assertThat(sum(span, end + 5000, slice -> slice.utilisation().busy(Use.TASK)))
                    .isBetween(read / 4, read / 2);
            assertThat(sum(span, end + 5000, slice -> slice.seen(Use.OTHER))).isEqualTo(5000);
            assertThat(sum(span, end + 5000, slice -> slice.busySms().read())).isEqualTo(5000);
            assertThat(sum(span, end + 5000, slice -> slice.busySms().busy(Use.OTHER)))
                    .isEqualTo(1500);
        }
    }

    private void observeSms(long from, long to, long busySms) {
        history().append(Map.of(GPU, List.of(new Observation(from, to, Use.TASK, 100L, busySms, 100 * Units.MIB))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"1h", "7d", "300d"})
    void busySmsCountOnlyForTheTimeThatTheyWereRead(String span) {
        observeSms(NOON, NOON + 4000, 10);
        observe(NOON + 4000, NOON + 6000, 100);
        observeSms(NOON + 6000, NOON + 16_000, 50);

        long reach = Units.parseDuration(span);
        assertThat(sum(reach, NOON + 16_000, slice -> slice.busySms().read())).isEqualTo(14_000);
        assertThat(sum(reach, NOON + 16_000, slice -> slice.busySms().busy())).isEqualTo(5400);
        assertThat(sum(reach, NOON + 16_000, slice -> slice.utilisation().busy()))
                .isEqualTo(16_000);
    }

    @Test
    void busySmsChangeNoByteThatTheFirstReleaseReads() throws IOException {
        observe(NOON, NOON + 10_000, 100);
        byte[] without = Arrays.copyOf(Files.readAllBytes(file()), FIRST_RELEASE_BYTES);
        Files.delete(file());

        observeSms(NOON, NOON + 10_000, 10);

        assertThat(Arrays.copyOf(Files.readAllBytes(file()), FIRST_RELEASE_BYTES))
                .isEqualTo(without);
        assertThat(Files.size(file())).isBetween(FIRST_RELEASE_BYTES + 1L, 1_900_000L);
    }

    @Test
    void oldBusySmsDoNotComeBackWithASliceThatWasWrittenWithoutThem() {
        observeSms(NOON, NOON + 10_000, 10);
        long lap = NOON + 7 * Units.HOUR;
        observe(lap, lap + 10_000, 100);

        assertThat(sum(Units.HOUR, lap + 10_000, Slice::seen)).isEqualTo(10_000);
        assertThat(sum(Units.HOUR, lap + 10_000, slice -> slice.busySms().read()))
                .isZero();
    }

    @Test
    void damagedBusySmsLeaveTheRestKnown() throws IOException {
        observeSms(NOON, NOON + 10_000, 10);
        byte[] bytes = Files.readAllBytes(file());
        Arrays.fill(bytes, bytes.length - 8, bytes.length, (byte) 0x7f);
        Files.write(file(), bytes);

        assertThat(sum(300 * Units.DAY, NOON + 10_000, slice -> slice.busySms().read()))
                .isZero();
        assertThat(sum(
                        300 * Units.DAY,
                        NOON + 10_000,
                        slice -> slice.utilisation().busy()))
                .isEqualTo(10_000);
    }

    @Test
    void aGpuThatIsLongGoneIsForgotten() {
        observe(NOON, NOON + 10_000, 100);
        Path file = file();
        Disk.stamp(file, NOON);

        history().forgetOld(NOON + 300 * Units.DAY);
        assertThat(file).exists();
        history().forgetOld(NOON + 401 * Units.DAY);
        assertThat(file).doesNotExist();
    }

    @Test
    void aFaultIsKeptBesideThePeakOfItsSlice() {
        observe(NOON, NOON + 15_000, 50);
        history()
                .append(Map.of(
                        GPU,
                        List.of(new Observation(NOON + 15_000, NOON + 30_000, Use.OTHER, null, null, null, true))));
        List<Slice> slices = history().read(NOON, NOON + 29_000).getFirst().slices();
        assertThat(slices).extracting(Slice::hadFault).containsExactly(false, true, true);
        assertThat(slices).extracting(Slice::peakMemory).containsExactly(50 * Units.MIB, 50 * Units.MIB, null);
    }
}
