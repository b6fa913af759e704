package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WhereTest {
    private static final Map<String, String> ROW =
            Map.of("lr", "0.001", "n", "08", "dims", "[64,64]", "tag", "a,b", "loss", "nan", "note", "");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            lr=1e-3          | true
            lr == 1.0E-03    | true
            lr=1e-4          | false
            lr=1e-4,1e-3     | true
            lr!=1e-4,1e-3    | false
            lr<1e-3          | false
            lr<=1e-3;n>7     | true
            lr>=1e-3;n>8     | false
            n=8              | true
            n=1..8           | true
            n=1..7,9..20     | false
            n=1..20..2       | false
            lr=0..5          | false
            dims=[64,64]     | true
            tag="a,b"        | true
            tag=a,b          | false
            note=""          | true
            loss=nan         | true
            loss<1           | false
            loss>=1          | false
            unknown=1        | false
            unknown<1        | false
            unknown!=1       | true
            """)
    void numbersCompareAsNumbersAndTheRestAsText(String conditions, boolean holds) {
        assertThat(Where.parse(List.of(conditions.split(";", -1))).test(ROW::get))
                .isEqualTo(holds);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            lr          | write NAME=VALUE
            =3          | write NAME=VALUE
            lr=         | a value is missing
            lr<small    | small is not a number
            lr=0.1..0.5 | a range takes whole numbers
            lr=1,n=2    | give each condition its own --where
            lr=>1       | write >= or <=
            rl!=1       | --where rl is no column; choose from lr, n
            """)
    void aBadConditionIsRefusedWithItsCause(String condition, String cause) {
        assertThatThrownBy(() -> Where.parse(List.of(condition)).requireAmong(List.of("lr", "n")))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(cause);
    }
}
