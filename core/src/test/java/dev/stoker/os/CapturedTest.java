package dev.stoker.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Units;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CapturedTest {
    private static final List<String> TALKATIVE = List.of("/usr/bin/head", "-c", "9000000", "/dev/zero");

    @Test
    void anAgentLeavesLargeOutputToTheCommand() {
        assertThatThrownBy(() -> new Handover(Self.pid(), 0, () -> true)
                        .run(new Self.Caller("/", Map.of(), 0), () -> Captured.run(TALKATIVE, Map.of(), Units.MINUTE)))
                .isInstanceOf(Handover.Declined.class);
        assertThat(Captured.run(TALKATIVE, Map.of(), Units.MINUTE).stdout().length)
                .isEqualTo(9_000_000);
    }
}
