package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Lines made at random from nested quotes and substitutions. Bash itself says what they should print. */
class ShellTemplatePropertyTest {
    private static final String PRELUDE = "x=X; w() { printf '<%s>' \"$@\"; }; ";
    private static final String PLAIN = "PLAIN";

    @Property(seed = "4711", tries = 4)
    void anyValueActsLikeAPlainWordInItsPlace(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> awkward = AwkwardValues.all();
        List<String> values = new ArrayList<>();
        List<String> scripts = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            Command line = new Command.Line(PRELUDE + new Grammar(random).command(3));
            values.add(awkward.get(random.nextInt(awkward.size())));
            scripts.add(line.shellLine().replace("{v}", PLAIN));
            scripts.add(line.fill(Map.of("v", values.getLast())).shellLine());
        }

        List<String> outputs = RealBash.outputs(scripts);

        for (int i = 0; i < values.size(); i++) {
            assertThat(outputs.get(2 * i)).as(scripts.get(2 * i)).startsWith("<");
            assertThat(outputs.get(2 * i + 1))
                    .as("%s%nfrom %s", scripts.get(2 * i + 1), scripts.get(2 * i))
                    .isEqualTo(outputs.get(2 * i).replace(PLAIN, values.get(i)));
        }
    }

    @Property(seed = "4711", tries = 3000)
    void anyLineCanBeFilledAndWithoutItsNameStaysAsTyped(@ForAll("scraps") String line) {
        assertThat(new Command.Line(line).fill(Map.of("other", "a b")).text()).isEqualTo(line);
        assertThat(new Command.Line(line).fill(Map.of("v", "a b")).text()).hasSizeGreaterThanOrEqualTo(line.length());
    }

    @Provide
    Arbitrary<String> scraps() {
        return Arbitraries.of("{v} { } ' \" ` \\ $ $( ( ) (( )) ${ $' # << <<- E \n case_a_in_ esac ; _".split(" ", -1))
                .list()
                .ofMaxSize(12)
                .map(pieces -> String.join("", pieces).replace('_', ' '));
    }

    /** Every substitution is quoted, so bash has no cause to split or drop what a value prints. */
    private record Grammar(Random random) {
        String command(int depth) {
            String simple = "w " + word(depth) + " " + word(depth);
            return oneOf(
                    () -> simple,
                    () -> simple,
                    () -> simple + "; w " + word(0),
                    () -> simple + " # it's {v}\n",
                    () -> " (" + simple + ") ",
                    () -> "{ " + simple + "; }",
                    () -> "if true; then " + simple + "; fi",
                    () -> "case a in b) ;; a) " + simple + ";; esac",
                    () -> "for t in " + word(depth) + "; do w \"$t\"; done");
        }

        private String word(int depth) {
            return some(() -> oneOf(
                    () -> "{v}",
                    () -> oneOf(
                            () -> "a",
                            () -> "\\'",
                            () -> "\\\"",
                            () -> "\\ ",
                            () -> "${x}",
                            () -> "$((1+(2)))",
                            () -> "a#"),
                    () -> "'" + some(() -> oneOf(() -> "{v}", () -> "\"", () -> "\\ ", () -> "$(", () -> " #")) + "'",
                    () -> "$'" + some(() -> oneOf(() -> "{v}", () -> "\\'", () -> "\\t", () -> "\"")) + "'",
                    () -> "\"" + some(() -> quoted(depth)) + "\""));
        }

        private String quoted(int depth) {
            Supplier<String> text =
                    () -> oneOf(() -> "{v}", () -> "{v}", () -> "'", () -> "\\\"", () -> " #", () -> "$x-", () -> ")");
            return depth == 0
                    ? text.get()
                    : oneOf(
                            text,
                            text,
                            () -> "$( " + command(depth - 1) + ")",
                            () -> "${u:-\"" + quoted(depth - 1) + "\"}",
                            () -> "${u:-a{v}}",
                            () -> "`w {v} '{v}'`");
        }

        private String some(Supplier<String> piece) {
            return Stream.generate(piece).limit(random.nextInt(1, 4)).collect(Collectors.joining());
        }

        @SafeVarargs
        private String oneOf(Supplier<String>... choices) {
            return choices[random.nextInt(choices.length)].get();
        }
    }
}
