package dev.stoker.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Text;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(20)
class LogTailTest {
    @TempDir
    Path folder;

    static Stream<Arguments> drawings() {
        return Stream.of(
                Arguments.of("\r 10%|#  |\r100%|###|", "100%|###|"),
                Arguments.of("windows\r\n", "windows"),
                Arguments.of("50%\r    \r", "50%"),
                Arguments.of("epoch 1\b2", "epoch 2"),
                Arguments.of("\b\bstart", "start"),
                Arguments.of("wait 🕐\bdone", "wait done"),
                Arguments.of("\033[1;31mError\033[0m\033[K", "Error"),
                Arguments.of("\033]0;title\007text", "text"),
                Arguments.of("\033]8;;file:///x\033\\link\033]8;;\033\\", "link"),
                Arguments.of("inner 3/9\n\033[A\033(B\n", "inner 3/9"),
                Arguments.of("bell\007\tnul\0 cut\033", "bell? nul? cut?"),
                Arguments.of("  loss é 損失  \n\n \n", "loss é 損失"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("drawings")
    void theLastLineIsWhatATerminalWouldShow(String written, String shown) throws IOException {
        assertThat(LogTail.lastLine(log(written))).isEqualTo(shown);
    }

    @Test
    void keepsOrderIndentationAndInnerBlankLines() throws IOException {
        LogFile log = log("one\n  two\n\nfour\n\n");

        assertThat(LogTail.lines(log, 3)).containsExactly("  two", "", "four");
        assertThat(LogTail.lines(log, 99)).containsExactly("one", "  two", "", "four");
        assertThat(LogTail.lines(log, 0)).isEmpty();
    }

    @Test
    void aMissingOrEmptyLogHasNoLines() throws IOException {
        assertThat(LogTail.lines(folder.resolve("absent").toString(), 5)).isEmpty();
        assertThat(LogTail.lines(folder.toString(), 5)).isEmpty();
        assertThat(LogTail.lastLine(log(""))).isEmpty();
    }

    @Test
    void invalidBytesAreReplaced() throws IOException {
        assertThat(LogTail.lastLine(log(Text.decode(new byte[] {'a', (byte) 0xFF, 'b'}))))
                .isEqualTo("a\uFFFDb");
    }

    @Test
    void aHugeLineIsCutToItsEndAndHidesNoEarlierLine() throws IOException {
        LogFile log = log("before\n" + "x".repeat(5_000_000) + "end\n");

        assertThat(LogTail.lastLine(log)).endsWith("xend").hasSizeLessThan(20_000);
        assertThat(LogTail.lines(log, 2)).hasSize(2).startsWith("before");
    }

    @Test
    void theEndOfAnEndlessProgressBarIsCheapToReadAgainAndAgain() throws IOException {
        LogFile log = log("");
        try (RandomAccessFile sparse = new RandomAccessFile(log.path(), "rw")) {
            sparse.seek(5L << 30);
            sparse.writeBytes("\r98%\r99%");
        }

        assertThat(Stream.generate(() -> LogTail.lastLine(log)).limit(1000)).containsOnly("99%");
    }

    @Test
    void givesUpOnAFloodOfBlankLines() throws IOException {
        assertThat(LogTail.lastLine(log("long ago" + "\n".repeat(1_000_000)))).isEmpty();
    }

    private LogFile log(String content) throws IOException {
        return new LogFile(
                Files.write(folder.resolve("log"), Text.encode(content)).toString(), "");
    }
}
