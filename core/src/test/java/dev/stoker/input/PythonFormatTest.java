package dev.stoker.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.UsageException;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PythonFormatTest {
    private static final Map<String, String> VALUES = Map.of("n", "7", "w", "4", "s", "é $1");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {{{n}}} ${{HOME}}      | {7} ${HOME}
            {n:0>3} {n:03} {n:*^4} | 007 700 *7**
            [{n:{w}}] {n:s} {n:}   | [7   ] 7 7
            {s!r} {s!a} {s!s:.1}   | 'é $1' '\\xe9 $1' é
            {s[2]}                 | $
            """)
    void fieldsAreFilledAsPythonFillsThem(String pattern, String filled) {
        assertThat(PythonFormat.fill(pattern, VALUES)).isEqualTo(filled);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{x}", "{}", "{", "}", "{n:03d}", "{n[1]}", "{n!x}"})
    void whatPythonRefusesIsRefused(String pattern) {
        assertThatThrownBy(() -> PythonFormat.fill(pattern, VALUES))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(pattern);
    }

    @Test
    void aTemplateLosesItsDoubledBracesOnlyIfItIsPythons() {
        assertThat(PythonFormat.withPlainBraces("${{HOME}} {n:03d}", Set.of("n")))
                .isEqualTo("${HOME} {n}");
        assertThat(PythonFormat.withPlainBraces("${A:-${B}} {n}", Set.of("n"))).isEqualTo("${A:-${B}} {n}");
    }
}
