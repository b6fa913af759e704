package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AxisTest {
    @ParameterizedTest
    @CsvSource(delimiterString = "->", quoteCharacter = '`', textBlock = """
            lr=1e-3, 0.10        -> 1e-3|0.10
            n=1..3,7             -> 1|2|3|7
            n=-1..1              -> -1|0|1
            n=0..10..4           -> 0|4|8
            n=08..10             -> 08|09|10
            s=[1,2],(3,{4,5})    -> [1,2]|(3,{4,5})
            s="a,b",'1..3',""    -> a,b|1..3|
            s=it's,a=b           -> it's|a=b
            path=../a,1../b,..   -> ../a|1../b|..
            """)
    void valuesAreListedInOrder(String declaration, String values) {
        Axis axis = Axis.parse(declaration);
        assertThat(LongStream.range(0, axis.size()).mapToObj(axis::value)).containsExactly(values.split("\\|", -1));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = "->", quoteCharacter = '`', textBlock = """
            lr         -> NAME=A,B,C
            1x=a       -> starts with a letter
            n=         -> a value is missing
            n=1,,2     -> a value is missing
            n=5..1     -> ends before it starts
            n=1..5..0  -> at least 1
            n=0.1..0.5 -> whole numbers
            n=1..      -> whole numbers
            s=[1,2     -> bracket is not closed
            s="a       -> quote is not closed
            """)
    void aMistakeIsExplained(String declaration, String advice) {
        assertThatThrownBy(() -> Axis.parse(declaration))
                .isInstanceOf(UsageException.class)
                .hasMessageContainingAll(declaration, advice);
    }

    @Test
    void aRangeIsNotExpanded() {
        Axis axis = Axis.parse("n=1..1000000000000");
        assertThat(axis.value(axis.size() - 1)).isEqualTo("1000000000000");
    }
}
