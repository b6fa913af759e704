package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.TaskId;
import dev.stoker.model.Text;
import dev.stoker.process.LogFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogSearchTest {
    @TempDir
    Path folder;

    @Test
    void coloursDoNotHideAMatchAndABarCountsOnce() throws IOException {
        String log = "a\r\nloss \033[31mNaN\033[0m\r\n\r1% loss 3\r2% loss 2\rdone\nloss \uDCFF";
        assertThat(find(new LogSearch("loss .", false, null), log))
                .containsExactly("2 loss NaN", "3 2% loss 2", "4 loss \uDCFF");
        assertThat(find(new LogSearch("loss nan$", true, null), log)).containsExactly("2 loss NaN");
        assertThat(find(new LogSearch("loss", false, 1), log)).containsExactly("4 loss \uDCFF");
        assertThat(find(new LogSearch("^$", false, null), log)).isEmpty();
    }

    @Test
    void aMatchIsFoundAcrossTheEdgeOfABlock() throws IOException {
        for (int before = LogSearch.BLOCK - 8; before <= LogSearch.BLOCK + 1; before++) {
            assertThat(find(new LogSearch("^needle$", false, null), "\n".repeat(before) + "needle"))
                    .containsExactly(before + 1 + " needle");
            assertThat(find(new LogSearch("needle", false, null), "x".repeat(before) + "needle\n"))
                    .singleElement()
                    .asString()
                    .startsWith("1 x")
                    .endsWith("needle");
        }
    }

    @Test
    void aBadOrEndlessExpressionIsRefused() {
        assertThatThrownBy(() -> new LogSearch("loss(", false, null)).hasMessageContaining("bad expression");
        assertThatThrownBy(() -> find(new LogSearch(".*.*.*.*y", false, null), "x".repeat(5000)))
                .hasMessageContaining("too slow");
    }

    @Test
    void aMissingLogIsNamed() {
        LogSearch search = new LogSearch("x", false, null);
        search.search(new TaskId(4, 2), 1, new LogFile(folder + "/gone", ""), _ -> true);
        assertThat(search.notes()).containsExactly("the log of task 4.2 is not there to be searched");
    }

    private List<String> find(LogSearch search, String log) throws IOException {
        List<String> found = new ArrayList<>();
        Path file = Files.write(folder.resolve("log"), Text.encode(log));
        search.search(
                new TaskId(1, 0),
                1,
                new LogFile(file.toString(), ""),
                match -> found.add(match.line() + " " + match.text()));
        return found;
    }
}
