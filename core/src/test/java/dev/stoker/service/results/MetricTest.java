package dev.stoker.service.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.metric.MatchBudget;
import dev.stoker.process.LogFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetricTest {
    /** A slash in the log stands for a line end. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            loss ([\\w.+-]+)       | loss 0.5/loss 1e-05, lr 2    | 1e-05 |        |
            loss ([\\w.+-]+)       | loss 0.5/loss nan/done       | nan   |        |
            loss ([\\w.+-]+)       | loss -0.5]                   | -0.5  |        |
            loss ([0-9.]+)         | loss 1e-05                   | 1     | 1e-05  |
            loss (\\d+)            | loss 0.25                    | 0     | 0.25   |
            loss.*?([0-9.]+)       | loss: -0.25                  | 0.25  | -0.25  |
            loss.*(\\d+)           | loss 125                     | 5     | 125    |
            steps (\\d+)           | steps 12,500                 | 12    | 12,500 |
            loss ([0-9.]+)         | loss 0.5/loss nan/done       | 0.5   |        | loss nan
            (?i)loss[(:] ([0-9.]+) | Loss: 0.5 Loss: -1           | 0.5   |        | Loss: -1
            loss ([0-9.]+)         | loss nan/loss 0.5/done       | 0.5   |        |
            run-(\\d+)             | run-7 of 9/saved             | 7     |        |
            epoch (\\d+)           | epoch 3...                   | 3     |        |
            at (\\d+)\\.\\d+       | at 3.75                      | 3     |        |
            (?:acc ([0-9.]+)%)     | acc 9%/acc nan               | 9     |        |
            \\d+                   | 1 2/x                        | 2     |        |
            """)
    void aValueComesWithWhatCastsDoubtOnIt(
            String expression, String log, String value, String wholeNumber, String laterText, @TempDir Path folder)
            throws IOException {
        Path file = Files.writeString(folder.resolve("log"), log.replace('/', '\n'));

        assertThat(Metric.parse("m=" + expression).find(new LogFile(file.toString(), "")))
                .isEqualTo(new Metric.Found(value, wholeNumber, laterText));
    }

    @Test
    void anExpressionThatWouldNeverEndIsRefused(@TempDir Path folder) throws IOException {
        LogFile log = new LogFile(
                Files.writeString(folder.resolve("log"), "a".repeat(60)).toString(), "");
        assertThatThrownBy(() -> Metric.parse("m=^(?:.*a){20}=(.)").find(log, new MatchBudget(1000)))
                .hasMessageContaining("--metric m is too slow");
    }
}
