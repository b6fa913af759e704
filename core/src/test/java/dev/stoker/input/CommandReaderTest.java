package dev.stoker.input;

import static dev.stoker.input.Fixtures.endless;
import static dev.stoker.input.Fixtures.sample;
import static dev.stoker.input.Fixtures.stream;
import static dev.stoker.input.Fixtures.trickle;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Limits;
import dev.stoker.model.RealBash;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandReaderTest {
    @ParameterizedTest
    @ValueSource(strings = {"commands-windows.txt", "commands-powershell.txt"})
    void filesFromWindowsRunAsMeant(String name) throws IOException {
        try (InputStream in = sample(name)) {
            assertThat(RealBash.outputs(commands(in))).containsExactly("one\n", "two more\n", "thrée\n");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void encodingAndLineEndsChangeNothing(String encoding) {
        for (String end : List.of("\n", "\r\n", "\r")) {
            String file = "\uFEFF# it's\n\n \t\none \\\ntwo\n\uFEFFé 🔥\n'a\\\nb'\nlast".replace("\n", end);
            byte[] bytes = file.getBytes(Charset.forName(encoding));
            for (InputStream in : List.of(new ByteArrayInputStream(bytes), trickle(bytes))) {
                assertThat(commands(in)).containsExactly("one two", "é 🔥", "'a\\\nb'", "last");
            }
            byte[] spoilt = (file + end + "\033[1m").getBytes(Charset.forName(encoding));
            assertThatThrownBy(() -> commands(trickle(spoilt))).hasMessageContaining("line 10");
        }
    }

    @Test
    void continuedLinesMeanWhatTheyMeanToBash() {
        List<String> scripts = List.of(
                "echo a\\\nb",
                "echo a\\\\\\\nb",
                "echo \"a\\\nb\"",
                "echo 'a\\\nb'",
                "echo 'a\\\\\nb'",
                "echo $'a\\\nb'",
                "echo $'\\'' a\\\nb",
                "echo \"it's\" a\\\nb",
                "echo \\' a\\\nb",
                "echo a#b\\\nc",
                "echo a\\\n#b\\\nc",
                "echo ${#1} $# '#' a\\\nb",
                "echo $(echo a)#\\\nb",
                "echo \"$(echo 'a\\\nb')\"",
                "echo \"$(echo \"it's\")\" a\\\nb",
                "echo `echo 'a\\\nb'`");
        List<String> read = commands(stream(String.join("\n", scripts)));
        assertThat(RealBash.outputs(read)).isEqualTo(RealBash.outputs(scripts));
    }

    @ParameterizedTest
    @ValueSource(strings = {"echo a\\\\", "echo a # b\\", "echo a;# b\\", "echo a\\ ", "echo 'open", "a \uDCE9\uDCFF"})
    void aLineThatDoesNotContinueStaysAsTyped(String line) {
        assertThat(commands(stream(line + "\nnext\n"))).containsExactly(line, "next");
    }

    @Test
    void aCommentDoesNotSwallowTheNextLine() {
        assertThat(commands(stream("  # old \\\nnew \\\n\nlast\\"))).containsExactly("new ", "last");
    }

    @Test
    void aCarriageReturnInQuotesOrAmongUnixLinesIsKept() {
        assertThat(commands(stream("printf 'a\rb'\ntr -d \r <x\n"))).containsExactly("printf 'a\rb'", "tr -d \r <x");
    }

    @Test
    void aPipeGivesEachCommandAsItsLineEnds() {
        Pipe pipe = new Pipe();
        CommandReader reader = new CommandReader(pipe, "stdin");
        assertThat(reader.hasBuffered()).isFalse();
        pipe.write("P\n");
        assertThat(reader.next()).isEqualTo("P");
        pipe.write("# note\n\ntwo \\\n");
        assertThat(reader.hasBuffered()).isFalse();
        pipe.write("more\nthree\nfou");
        assertThat(reader.hasBuffered()).isTrue();

        assertThat(reader.next()).isEqualTo("two more");
        assertThat(reader.next()).isEqualTo("three");
        assertThat(reader.hasBuffered()).isFalse();
    }

    @Test
    void commandsBeforeAFaultAreStillGiven() {
        CommandReader reader = new CommandReader(stream("good\nb\0d\n"), "jobs.txt");
        assertThat(reader.next()).isEqualTo("good");
        assertThat(reader.hasBuffered()).isFalse();
        assertThatThrownBy(reader::next).hasMessageStartingWith("jobs.txt, line 2: has a NUL byte");
    }

    @ParameterizedTest
    @CsvSource({
        "1f8b080a, compressed",
        "504b03040a, zip",
        "7f454c460a, program",
        "89504e470d0a, image",
        "255044462d310a, PDF"
    })
    void aBinaryFileGivesNoCommand(String hex, String kind) {
        CommandReader reader = new CommandReader(trickle(HexFormat.of().parseHex(hex)), "jobs.txt");
        assertThatThrownBy(reader::next)
                .isInstanceOf(UsageException.class)
                .hasMessageContainingAll("jobs.txt, line 1", kind);
    }

    @Test
    void aColouredLineIsRefusedAndACodeInsideACommandIsKept() {
        CommandReader reader = new CommandReader(trickle(Text.encode("echo \033[1m\n\033[32m# note\n")), "jobs.txt");
        assertThat(reader.next()).isEqualTo("echo \033[1m");
        assertThatThrownBy(reader::next).hasMessageContainingAll("jobs.txt, line 2", "colour");
    }

    @Test
    void truncatedUtf16IsRefused() {
        byte[] whole = "one\ntwo".getBytes(StandardCharsets.UTF_16);
        assertThatThrownBy(() -> commands(trickle(Arrays.copyOf(whole, whole.length - 1))))
                .hasMessageContainingAll("line 2", "UTF-16");
    }

    @Test
    void theLimitCountsTheCommandAlone() {
        String longest = "x".repeat(Limits.COMMAND_BYTES);
        assertThat(commands(stream("#" + longest + longest + "\n\uFEFF" + longest + "\\\r\n\r\n")))
                .containsExactly(longest);
        assertThatThrownBy(() -> commands(stream(longest + "x\n"))).hasMessageContaining("128 KiB");
    }

    @ParameterizedTest
    @ValueSource(strings = {"x", "x\\\n"})
    void anEndlessCommandIsRefused(String piece) {
        assertThatThrownBy(() -> commands(endless("fine\n", piece)))
                .isInstanceOf(UsageException.class)
                .hasMessageContainingAll("jobs.txt, line 2", "128 KiB");
    }

    @Test
    void aFailedReadNamesTheFile() {
        InputStream broken = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("Is a directory");
            }
        };
        assertThatThrownBy(() -> commands(broken))
                .isInstanceOf(UsageException.class)
                .hasMessage("cannot read jobs.txt: Is a directory");
    }

    private static List<String> commands(InputStream in) {
        CommandReader reader = new CommandReader(in, "jobs.txt");
        List<String> commands = new ArrayList<>();
        for (String command = reader.next(); command != null; command = reader.next()) {
            commands.add(command);
        }
        return commands;
    }

    /** Fails where a real pipe would block. */
    private static final class Pipe extends InputStream {
        private final Deque<Byte> bytes = new ArrayDeque<>();

        void write(String text) {
            for (byte b : Text.encode(text)) {
                bytes.add(b);
            }
        }

        @Override
        public int available() {
            return bytes.size();
        }

        @Override
        public int read() {
            assertThat(bytes).as("bytes to read without blocking").isNotEmpty();
            return bytes.remove() & 0xFF;
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            return super.read(buffer, offset, Math.clamp(bytes.size(), 1, length));
        }
    }
}
