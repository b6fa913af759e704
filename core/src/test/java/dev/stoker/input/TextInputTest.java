package dev.stoker.input;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.UsageException;
import org.junit.jupiter.api.Test;

class TextInputTest {
    @Test
    void inputPastItsLimitIsRefused() {
        TextInput input = new TextInput(Fixtures.endless("", "x"), "jobs.txt", 10_000);
        assertThatThrownBy(() -> {
                    for (int i = 0; i <= 10_000; i++) {
                        input.read(true);
                    }
                })
                .isInstanceOf(UsageException.class)
                .hasMessageStartingWith("jobs.txt, line 1: an input file holds at most");
    }
}
