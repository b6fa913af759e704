package dev.stoker.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.json.Json;
import dev.stoker.model.Retries;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OctoConfigTest {
    private final List<String> warnings = new ArrayList<>();

    @Test
    void pythonsInfinityAndNanAreNumbers() {
        String config =
                "{\"script_path\": \"w.py\", \"kwargs\": {\"a\": [Infinity, -Infinity, NaN], \"b\": \"\\\" NaN $1\"}}";

        assertThat(OctoConfig.read(Text.encode(config), "c.json", "{}", warning -> {})
                        .arguments())
                .containsExactly("--a", "[inf, -inf, nan]", "--b", "\" NaN $1");
    }

    @Test
    void aWholeNumberMayHaveAPoint() {
        assertThat(read("{\"script_path\": \"w.py\", \"total_chunks\": 10.0}").chunks())
                .isEqualTo(10);
        assertThatThrownBy(() -> read("{\"script_path\": \"w.py\", \"total_chunks\": 10.5}"))
                .hasMessageContaining("whole number");
    }

    @Test
    void theTemplateHasTheDefaults() {
        assertThat(read(OctoConfig.template("w.py"))).isEqualTo(read("{\"script_path\": \"w.py\"}"));
        assertThat(read(OctoConfig.template("w.py")))
                .isEqualTo(new OctoConfig(
                        "w.py",
                        List.of(),
                        128,
                        "./logs",
                        "./logs/locks",
                        60_000,
                        new Retries(0, 0, Set.of(0)),
                        List.of()));
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aWindowsFileReadsLikeACleanOne(String encoding) {
        byte[] saved =
                ("\uFEFF" + OctoConfig.template("é.py").replace("\n", "\r\n")).getBytes(Charset.forName(encoding));

        assertThat(OctoConfig.read(saved, "c.json", "{}", warnings::add)).isEqualTo(read(OctoConfig.template("é.py")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "total_chunks": "ten"  | line 3: "total_chunks" must be a whole number
            "total_chunks": 0      | line 3: "total_chunks" must be from 1 to 10 million
            "gpus": "0,1"          | line 3: "gpus" must be "auto" or a list
            "kwargs": []           | line 3: "kwargs" must be an object
            "restart_failed": True | not valid JSON: line 3
            """)
    void aBrokenConfigNamesItsLineAndKey(String field, String message) {
        assertThatThrownBy(() -> read("{\n\"script_path\": \"w.py\",\n" + field + "\n}"))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(message);
    }

    @Test
    void anUnknownKeyGetsAWarningAndOverridesKeepTheirPlace() {
        byte[] text = Text.encode("{\"script_path\": \"w\",\n\"chunks\": 3, \"kwargs\": {\"a\": 1, \"b\": 2}}");

        OctoConfig config = OctoConfig.read(text, "c.json", "{\"c\": 4, \"a\": 3}", warnings::add);

        assertThat(config.arguments()).containsExactly("--a", "3", "--b", "2", "--c", "4");
        assertThat(warnings).singleElement().asString().contains("c.json, line 2", "\"chunks\"");
    }

    @Test
    void valuesAreWrittenAsPythonWritesThem() throws IOException {
        SplittableRandom random = new SplittableRandom(5);
        String numbers = IntStream.range(0, 300)
                .mapToObj(i -> random.nextLong(-99_999, 99_999) + "." + random.nextLong(1L << (i % 50)) + "e"
                        + random.nextInt(-25, 25))
                .collect(Collectors.joining(","));
        String json =
                "{\"v\": [true, null, 1e-05, 1.0, 1e22, 1e16, 1e15, 0.0001, -0.0, -0, 12345678901234567890, 1e999, {\"k\": [1, \"a b\"]},"
                        + " \"it's\", \"'\\\"\", \"\\\\ \\n \\t \\u0007 \\u00a0 é \\u200b 😀\", " + numbers + "]}";
        ProcessBuilder python = new ProcessBuilder(
                "python3", "-X", "utf8", "-c", "import json, sys; print(json.load(sys.stdin)['v'], end='')");
        Process process = python.start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(Text.encode(json));
        }

        assertThat(PythonText.str(Json.parse(json).get("v")))
                .isEqualTo(Text.decode(process.getInputStream().readAllBytes()));
    }

    private OctoConfig read(String text) {
        return OctoConfig.read(Text.encode(text), "c.json", "{}", warnings::add);
    }
}
