package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
    @ParameterizedTest
    @CsvSource({
        "250ms, 250, 250ms",
        "1.5, 1500, 1.5s",
        "65s, 65000, 1m05s",
        "20 min, 1200000, 20m",
        "1H 30m, 5400000, 1h30m",
        ".5d, 43200000, 12h",
        "1w, 604800000, 7d",
        "0, 0, 0ms"
    })
    void durationsAreReadAndShown(String typed, long millis, String shown) {
        assertThat(Units.parseDuration(typed)).isEqualTo(millis);
        assertThat(Units.duration(millis)).isEqualTo(shown);
        assertThat(Units.parseDuration(shown)).isEqualTo(millis);
    }

    @ParameterizedTest
    @CsvSource({"4k, 4096, 4K", "512MB, 536870912, 512M", "1.5 GiB, 1610612736, 1.5G", "1T, 1099511627776, 1024G"})
    void sizesAreReadAndShown(String typed, long bytes, String shown) {
        assertThat(Units.parseSize(typed)).isEqualTo(bytes);
        assertThat(Units.size(bytes)).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1s", "1h30", "soon", "1,5h", "999999999999999w"})
    void otherDurationsAreRefused(String typed) {
        assertThatThrownBy(() -> Units.parseDuration(typed))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("'" + typed + "'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "12", "0G", "-1G", "12X", "2000T"})
    void otherSizesAreRefused(String typed) {
        assertThatThrownBy(() -> Units.parseSize(typed))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("'" + typed + "'");
    }
}
