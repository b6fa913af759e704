package dev.stoker.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.stoker.api.RemoteCall;
import dev.stoker.api.RemoteFunction;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WireTest {
    private static final byte[] SECRET = {1, 2, 3};

    @TempDir
    File directory;

    private final int field = 1;

    @Test
    void valuesComeBackExactly() throws Exception {
        for (Object value : Arrays.asList(
                null,
                Integer.MIN_VALUE,
                Long.MAX_VALUE,
                true,
                false,
                -0.0f,
                Double.NaN,
                -1.5,
                "",
                "é\0\uDC80𝄞",
                "x".repeat((1 << 20) + 1),
                'c',
                (short) 3,
                List.of(1, "a"))) {
            assertThat(Wire.read(Wire.write(value, new HashSet<>()), List.of())).isEqualTo(value);
        }
    }

    @Test
    void aLambdaOfPlainValuesRunsAsItsMethod() throws Throwable {
        String text = new String("a");
        long number = Long.parseLong("2");
        Body body = item -> text + number + item;

        assertThat(StaticCall.run(StaticCall.write(body).orElseThrow(), "c")).isEqualTo("a2c");
    }

    @Test
    void methodsOfEveryShapeGetTheirArguments() throws Throwable {
        RemoteCall<Integer, RuntimeException> none = () -> 7;
        RemoteFunction<Integer, Long, RuntimeException> widening = WireTest::twice;
        RemoteFunction<String[], Integer, RuntimeException> variable = WireTest::count;
        RemoteCall<Integer, IOException> failing = () -> {
            throw new IOException("its own");
        };

        assertThat(run(none, null)).isEqualTo(7);
        assertThat(run(widening, 4)).isEqualTo(8L);
        assertThat(run(variable, new String[] {"a", "b"})).isEqualTo(2);
        assertThatIOException().isThrownBy(() -> run(failing, null)).withMessage("its own");
    }

    @Test
    void anyOtherFunctionIsLeftToSerialization() throws IOException {
        List<Integer> list = List.of(field);
        Body capturesAnObject = item -> list;
        Body belongsElsewhere = String::valueOf;
        Body isBound = "text"::equals;

        for (Body body : List.of(capturesAnObject, belongsElsewhere, isBound)) {
            assertThat(StaticCall.write(body)).isEmpty();
        }
    }

    @Test
    void eachTaskReadsItsOwnItem() throws IOException {
        CallFile.write(directory, SECRET, new byte[] {4}, List.of(new byte[] {5, 6}, new byte[0], new byte[] {7}));

        try (CallFile call = new CallFile(directory)) {
            assertThat(List.of(call.secret(), call.body(), call.item(2), call.item(1), call.item(0)))
                    .containsExactly(SECRET, new byte[] {4}, new byte[] {7}, new byte[0], new byte[] {5, 6});
        }
    }

    @Test
    void aReplyCountsOnlyIfItIsWholeAndFromThatAttemptOfThisCall() throws IOException {
        Reply reply = new Reply(directory, SECRET, 0, 1);
        Path file = directory.toPath().resolve("reply-0.1");
        reply.write(new byte[] {8, 9});
        byte[] whole = Files.readAllBytes(file);
        Files.copy(file, file.resolveSibling("reply-1.1"));
        Files.copy(file, file.resolveSibling("reply-0.2"));

        assertThat(reply.read().orElseThrow()).containsExactly(8, 9);
        assertThat(new Reply(directory, new byte[] {1, 2, 4}, 0, 1).read()).isEmpty();
        assertThat(new Reply(directory, SECRET, 1, 1).read()).isEmpty();
        assertThat(new Reply(directory, SECRET, 0, 2).read()).isEmpty();
        for (int length = 0; length < whole.length; length++) {
            Files.write(file, Arrays.copyOf(whole, length));
            assertThat(reply.read()).isEmpty();
        }
    }

    private static @Nullable Object run(Serializable function, @Nullable Object item) throws Throwable {
        return StaticCall.run(StaticCall.write(function).orElseThrow(), item);
    }

    private static long twice(long number) {
        return 2 * number;
    }

    private static int count(String... words) {
        return words.length;
    }
}
