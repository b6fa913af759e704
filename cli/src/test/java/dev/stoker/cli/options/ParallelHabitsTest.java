package dev.stoker.cli.options;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Shell;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParallelHabitsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '>', quoteCharacter = '`', textBlock = """
            ./fit {} ::: x y            > run -p item=x,y -- ./fit '{item}'
            ./fit ::: a,b 1..2          > run -p 'item="a,b","1..2"' -- ./fit '{item}'
            ./fit -s={2} {1} ::: a ::: 1 > run -p item1=a -p item2=1 -- ./fit '-s={item2}' '{item1}'
            ./fit {} :::: list          > { echo item; cat list; } | run --params - -- ./fit '{item}'
            ./fit {}                    > { echo item; cat; } | run --params - -- ./fit '{item}'
            ./fit ::: a b :::+ 1 2      > give it to --params.
            ./fit {.}                   > nothing for {.}; put the values in a table, and give it to --params.
            """)
    void theWarningEndsWithTheStokerLine(String program, String advice) {
        assertThat(warning(program, true).orElseThrow()).endsWith(advice);
    }

    @Test
    void aBashLineStaysOne() {
        String line = "./fit {} > '{} .log' ::: x 'y z'";

        assertThat(ParallelHabits.warning(List.of("run", "-c", line, "-j", "2"), line, false, Shell::join)
                        .orElseThrow())
                .endsWith(Shell.join(
                        List.of("run", "-j", "2", "-p", "item=x,'y z'", "-c", "./fit {item} > '{item} .log'")));
    }

    @Test
    void bracesThatBelongToTheCommandAreLeftAlone() {
        assertThat(warning("./fit --options {}", false)).isEmpty();
        assertThat(warning("find . -exec ./fit {} ;", true)).isEmpty();
        assertThat(warning("/usr/bin/parallel ./fit ::: a b", true)).isEmpty();
        assertThat(warning("./fit {gpu}", true)).isEmpty();
    }

    private static Optional<String> warning(String program, boolean piped) {
        return ParallelHabits.warning(List.of(("run -- " + program).split(" ", -1)), "", piped, Shell::join);
    }
}
