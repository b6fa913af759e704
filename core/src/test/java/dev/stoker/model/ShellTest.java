package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShellTest {
    private final List<String> values = AwkwardValues.all();

    @ParameterizedTest
    @ValueSource(strings = {"C", "C.UTF-8"})
    void bashReadsAQuotedWordBack(String locale) {
        for (UnaryOperator<String> quote : List.<UnaryOperator<String>>of(Shell::quote, Shell::quoteAscii)) {
            List<String> scripts = values.stream()
                    .map(value -> "printf '<%s>' " + quote.apply(value))
                    .toList();
            assertThat(RealBash.outputs(scripts, locale))
                    .isEqualTo(values.stream().map(value -> "<" + value + ">").toList());
        }
    }

    @Test
    void aQuotedWordFitsOnOneLine() {
        assertThat(values).allSatisfy(value -> {
            assertThat(Shell.quote(value)).doesNotContain("\n", "\r");
            assertThat(Shell.quoteAscii(value)).matches("[ -~]+");
        });
    }

    @Test
    void joinedWordsComeApartAgain() {
        assertThat(RealBash.outputs(List.of("printf '%s\\0' " + Shell.join(values)))
                        .subList(0, values.size()))
                .isEqualTo(values);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a=b", "if", "done", "coproc"})
    void theFirstWordIsAlwaysAProgram(String program) {
        assertThat(RealBash.outputs(List.of(Shell.join(List.of(program, "x")))).getFirst())
                .endsWith(program + ": command not found\n");
    }
}
