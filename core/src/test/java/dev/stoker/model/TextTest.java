package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
    @Property(seed = "1", tries = 300)
    void anyBytesSurviveARoundTrip(@ForAll byte[] bytes) {
        assertThat(Text.encode(Text.decode(bytes))).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"efbfbd", "efbfbdff", "edb280", "eda080edb280", "c080", "f09f9280", "f09f928080", "f09f92"})
    void bytesThatResembleTheEscapesSurviveToo(String hex) {
        byte[] bytes = HexFormat.of().parseHex(hex);
        assertThat(Text.encode(Text.decode(bytes))).isEqualTo(bytes);
    }

    @Test
    void printableTextCannotSteerATerminal() {
        assertThat(Text.printable("é\u001B[2J\n\u202E\uDCFF")).isEqualTo("é?[2J\\n?\uFFFD");
    }
}
