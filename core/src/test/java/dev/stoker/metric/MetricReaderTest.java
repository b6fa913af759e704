package dev.stoker.metric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.metric.MetricReader.Report;
import dev.stoker.model.Curve;
import dev.stoker.model.JobSettings;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.Text;
import dev.stoker.process.LogFile;
import dev.stoker.source.StoredMetrics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetricReaderTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '§', quoteCharacter = '`', textBlock = """
        val_loss: 0.3                                    § 0.3
        epoch 3, val_loss=3e-1, lr=2                     § 0.3
        {"epoch": 1, "val_loss": -0.5}                   § -0.5
        {'val_loss': '0.25', 'x': 1}                     § 0.25
        {"val_loss": NaN} val_loss = -Infinity           § nan -inf
        val_loss: tensor(0.5, device='cuda:0')           § 0.5
        {'val_loss': np.float64(.5)}                     § 0.5
            val_loss: tf.Tensor(1.5, shape=())               § 1.5
            val_loss=Array(2.5, dtype=float32)               § 2.5
            val_loss: tensor([0.5]) val_loss: array([1, 2])  § 0.5
        val_loss: 12,500.5, done. val_loss: 2.           § 12500.5 2
        best_val_loss: 1 x/val_loss: 2 --val_loss=3      §
        a.val_loss=1 val_loss_2=2 val_loss: info         §
        val_loss: 0,35                                   §
        """)
    void aBareNameFindsItsUsualForms(String line, @Nullable String expected) throws IOException {
        assertThat(values("val_loss", line)).isEqualTo(expected == null ? "" : expected);
    }

    @Test
    void aBarThatRepeatsAValueMakesOnePointAndLinesThatDoMakeMore() throws IOException {
        String outer = "\rEpoch: 10%%|# | %d/9 [00:01<00:09, 1.2it/s, loss=%s]";
        String inner = "\n\r 50%|## | 1/2 [00:00<00:00]\033[A";
        assertThat(values(
                        "loss",
                        outer.formatted(0, "0.9") + inner + outer.formatted(1, "0.9") + inner
                                + outer.formatted(1, "0.5") + outer.formatted(2, "0.5") + "\n"))
                .isEqualTo("0.9 0.5");
        assertThat(values("loss", "\r7it [00:01, 5.2it/s, loss=1]\n\r8it [00:01, 5.2it/s, loss=1]"))
                .isEqualTo("1");
        assertThat(values("loss", "1/2 loss: 1\b\b\b\r2/2 loss: 1\n\r2/2 loss: 1\n"))
                .isEqualTo("1 1");
        assertThat(values("loss", "[00:01] loss: 1\r\n[00:02] \033[1mloss\033[0m: \033[32m1\033[0m\r\n"))
                .isEqualTo("1 1");
    }

    @Test
    void whatIsPrintedBehindABarCountsEveryTime() throws IOException {
        String bar = "\r 10%|# | 1/9 [00:01<00:09, 1.2it/s, sizes=[1, 2], loss=3]";
        assertThat(values("acc", (bar + "acc: 0.1\n").repeat(3))).isEqualTo("0.1 0.1 0.1");
        assertThat(values("loss", (bar + "acc: 0.1\n").repeat(3))).isEqualTo("3");
        assertThat(values("loss", "\r1/9 [00:01<00:09] , loss=3\n".repeat(3))).isEqualTo("3");
    }

    @Test
    void eachValidationOfLightningMakesOnePointEvenIfItsValueStays() throws IOException {
        String main = "\rEpoch 1: 100%%|###| 9/9 [00:01<00:00, 9it/s, v_num=0, val_acc=%s]";
        String validation = "\n\rValidation DataLoader 0: 100%|###| 2/2 [00:00<00:00, 9it/s]\033[A";
        String wipe = "\n\r      \033[A";
        StringBuilder wipesFirst = new StringBuilder();
        StringBuilder wipesLast = new StringBuilder();
        for (String value : List.of("0.1", "0.1", "0.5", "0.5")) {
            String drawn = main.formatted(value);
            wipesFirst.append(validation + wipe + drawn + drawn);
            wipesLast.append(validation + drawn + wipe + drawn + drawn);
        }
        assertThat(values("val_acc", wipesFirst.toString())).isEqualTo("0.1 0.1 0.5 0.5");
        assertThat(values("val_acc", wipesLast.toString())).isEqualTo("0.1 0.1 0.5 0.5");
        String trained = main.formatted("1, train_loss=2");
        assertThat(values("train_loss", validation + wipe + main.formatted(1) + trained + validation + wipe + trained))
                .isEqualTo("2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '§', quoteCharacter = '`', textBlock = """
            train loss: 0.4, val loss: 0.3         § 'train loss' and 'val loss'
            [train] loss=0.4 [eval] loss=0.3       § 'train] loss' and 'eval] loss'
            loss: 0.4, best loss: 0.3              § 'loss' and 'best loss'
            Valid loss: 0.4, validation loss: 0.3  §
            train_loss: 1 loss: 0.4 final loss: 1  §
            """)
    void aBareNameThatFindsTwoMetricsIsReported(String line, @Nullable String named) throws IOException {
        assertThat(read("loss", line).metrics().problems())
                .hasSize(named == null ? 0 : 1)
                .allSatisfy(problem -> assertThat(problem).contains(named));
    }

    @Test
    void theCurveIsTheSameHoweverTheLogIsCutAndForAnAgentThatStartsOver() throws IOException {
        Random random = new Random(1);
        byte[] log = Text.encode(IntStream.range(0, 3000)
                .mapToObj(n -> "é loss: " + n + ".25\r\n")
                .collect(Collectors.joining()));
        Policy policy = Policy.DEFAULT.with(JobSettings.MINIMIZE, "loss");
        MetricReader reader = new MetricReader(log(), policy);
        for (int at = 0; at < log.length; ) {
            int end = Math.min(log.length, at + random.nextInt(1, 200));
            Files.write(
                    folder.resolve("log"),
                    Arrays.copyOfRange(log, at, end),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.APPEND);
            reader.read(false, () -> false);
            at = end;
        }
        Report report = reader.read(true, () -> false);

        assertThat(report).isEqualTo(new MetricReader(log(), policy).read(true, () -> false));
        Curve curve = Objects.requireNonNull(report.curves().get("loss"));
        assertThat(curve.reports()).isEqualTo(3000);
        assertThat(curve.points())
                .hasSizeBetween(Curve.MOST_POINTS / 2, Curve.MOST_POINTS)
                .startsWith(new Curve.Point(1, 0.25))
                .endsWith(new Curve.Point(3000, 2999.25));
        assertThat(report.metrics().rungs().values())
                .hasSize(8)
                .containsEntry(1L, 0.25)
                .containsEntry(2187L, 2186.25);
        assertThat(StoredMetrics.curves(StoredMetrics.of(report.curves()))).isEqualTo(report.curves());
        assertThat(StoredMetrics.metrics(StoredMetrics.of(report.metrics()))).isEqualTo(report.metrics());
    }

    @Test
    void anEndlessLineLosesNoValue() throws IOException {
        assertThat(read("loss", "loss: 0.125, ".repeat(50_000)).curves().values())
                .singleElement()
                .satisfies(curve -> {
                    assertThat(curve.reports()).isEqualTo(50_000);
                    assertThat(curve.points()).allMatch(point -> point.value() == 0.125);
                });
    }

    @Test
    void doubtfulValuesAreExplained() throws IOException {
        assertThat(values("m=loss (\\S+)", "loss 0.5, next\nloss 97%")).isEqualTo("0.5 97");
        assertThat(read("m=loss (\\S+)", "loss n/a").metrics().problems())
                .containsExactly("printed 'n/a' as m, which is not a number");
        assertThat(read("m=loss ([0-9.]+)", "loss 1e-05").metrics().problems())
                .singleElement()
                .asString()
                .contains("printed 1e-05", "took only 1;");
    }

    @ParameterizedTest
    @CsvSource({"m=^(?:.*a){20}=(\\d), 60, too slow", "m=(?:a|ab)*=(\\d), 50000, nests too deeply"})
    void anExpressionThatCannotFinishLeavesNoFinalValue(String metric, int length, String cause) throws IOException {
        Report report = read(metric, "a".repeat(20) + "=1\n" + "a".repeat(length) + "\n");
        assertThat(report.curves()).containsKey("m");
        assertThat(report.metrics().last()).isEmpty();
        assertThat(report.metrics().problems()).singleElement().asString().contains(cause);
        assertThat(read(metric, "a".repeat(length) + "\n" + " ".repeat(20_000) + "\n" + "a".repeat(20) + "=2")
                        .metrics()
                        .last())
                .containsEntry("m", 2.0);
    }

    @Test
    void theMetricsFileNeedsNoFlagAndOutranksTheLog() throws IOException {
        Files.writeString(file(), """
            \uFEFF{"step": 10, "loss": 0.5, "note": "hi", "more": {"x": 1}, "ok": true}\r

            loss=7
            {"loss": NaN, "acc": "0.75", "step": 20}""");
        Report report = read("loss", "loss: 0.50\n");

        assertThat(report.curves())
                .containsOnlyKeys("loss", "acc")
                .containsEntry(
                        "loss", new Curve(List.of(new Curve.Point(10, 0.5), new Curve.Point(20, Double.NaN)), 2));
        assertThat(report.metrics().problems()).singleElement().asString().contains("line 3");
    }

    @Test
    void aFileThatIsOverwrittenOrHasTooManyNamesIsReported() throws IOException {
        MetricReader reader = new MetricReader(log(), Policy.DEFAULT);
        Files.writeString(file(), "{\"a\": 1}\n");
        reader.read(false, () -> false);
        Files.writeString(
                file(),
                "{\"a\": 2}\n"
                        + IntStream.range(0, 40)
                                .mapToObj(n -> "{\"m" + n + "\": 1}\n")
                                .collect(Collectors.joining()));
        TaskMetrics metrics = reader.read(true, () -> false).metrics();

        assertThat(metrics.last()).hasSize(MetricPattern.MOST_METRICS).containsEntry("a", 2.0);
        assertThat(String.join("\n", metrics.problems())).contains("overwrote", "left out");
    }

    @Test
    void storedBytesThatAreCutOrNewerAreNotMisread() throws IOException {
        byte[] stored = StoredMetrics.of(read("m", "m=1").metrics());
        assertThat(StoredMetrics.metrics(Arrays.copyOf(stored, 9)).problems())
                .singleElement()
                .asString()
                .contains("damaged");
        stored[0]++;
        assertThatThrownBy(() -> StoredMetrics.metrics(stored)).hasMessageContaining("newer Stoker");
    }

    private String values(String metric, String output) throws IOException {
        return read(metric, output).curves().values().stream()
                .flatMap(curve -> curve.points().stream())
                .map(point -> Curve.format(point.value()))
                .collect(Collectors.joining(" "));
    }

    private Report read(String metric, String output) throws IOException {
        Files.writeString(folder.resolve("log"), output);
        return MetricReader.readWhole(log(), List.of(MetricPattern.parse(metric)));
    }

    private LogFile log() {
        return new LogFile(folder.resolve("log").toString(), "");
    }

    private Path file() {
        return Path.of(MetricReader.fileBeside(log().path()));
    }
}
