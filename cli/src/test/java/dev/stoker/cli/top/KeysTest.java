package dev.stoker.cli.top;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KeysTest {
    private final Keys keys = new Keys();

    @Test
    void keysHaveOneNameWhateverTheTerminalSends() {
        assertThat(keys.read("\033[A\033OAk\033[6~\033[1~\033OF\rc"))
                .containsExactly("up", "up", "up", "page down", "home", "end", "enter", "c");
    }

    @Test
    void aSequenceMayArriveInPiecesAndOnlyAPauseMakesEscape() {
        assertThat(keys.read("\033")).isEmpty();
        assertThat(keys.read("[")).isEmpty();
        assertThat(keys.read("B\033")).containsExactly("down");
        assertThat(keys.pause()).containsExactly("escape");
        assertThat(keys.isUndecided()).isFalse();
    }

    @Test
    void pastedTextAndUnknownSequencesAreNoCommands() {
        assertThat(keys.read("\033[200~cy ry\033[2")).isEmpty();
        assertThat(keys.pause()).isEmpty();
        assertThat(keys.read("01~\033[?1;2cq")).containsExactly("\033[?1;2c", "q");
    }
}
