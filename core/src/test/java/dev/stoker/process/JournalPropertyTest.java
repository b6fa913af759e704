package dev.stoker.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Outcome;
import dev.stoker.model.Text;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class JournalPropertyTest {
    private static final String SEED = "4711";
    private static final long ATTEMPT = 7;

    @Property(seed = SEED, tries = 5000)
    void aCodeComesOnlyFromAWholeLineThatStatesIt(@ForAll("contents") String content, @ForAll boolean rebooted) {
        Outcome outcome = Journal.interpret(content, ATTEMPT, rebooted);

        if (outcome instanceof Outcome.Exited(int code)) {
            assertThat(code).isBetween(0, 255);
            assertThat(content).endsWith("\n");
            assertThat(content.stripTrailing()).isIn("1 7 " + code + " stays", "1 7 " + code + " left");
        } else {
            assertThat(outcome).isInstanceOfAny(Outcome.Lost.class, Outcome.NotStarted.class);
        }
    }

    @Property(seed = SEED)
    void everyCodeIsReadBackForItsOwnAttemptOnly(
            @ForAll @LongRange(min = 1) long attempt, @ForAll @IntRange(max = 255) int code) {
        String line = line(attempt, code);

        assertThat(Journal.interpret(line, attempt, false)).isEqualTo(new Outcome.Exited(code));
        assertThat(Journal.interpret(line, attempt - 1, false)).isInstanceOf(Outcome.Lost.class);
    }

    /** Random bytes alone would never come near a valid line. */
    @Provide
    Arbitrary<String> contents() {
        Arbitrary<String> noise = Arbitraries.bytes().array(byte[].class).map(Text::decode);
        Arbitrary<String> spliced = Combinators.combine(
                        Arbitraries.integers().between(0, 999),
                        Arbitraries.integers().between(0, 16),
                        Arbitraries.of(0, 0, 1, 2, 64),
                        Arbitraries.strings().withChars("0179- \n\0٣").ofMaxLength(3))
                .as((code, at, removed, inserted) -> new StringBuilder(line(ATTEMPT, code))
                        .replace(at, at + removed, inserted)
                        .toString());
        return Arbitraries.oneOf(noise, spliced);
    }

    private static String line(long attempt, int code) {
        return "%-63s\n".formatted("1 " + attempt + " " + code + " stays");
    }
}
