package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.SoftAssertions.assertSoftly;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShellTemplateTest {
    /** {@code w} prints each of its words in brackets, and {@code r} its input. */
    private static final String PRELUDE =
            "x=X; w() { printf '<%s>' \"$@\"; }; r() { IFS= read -rd '' t; printf %s \"$t\"; }; ";

    /** A line, and what it prints with {@code @} for the value. */
    static Stream<Arguments> places() {
        return Stream.of(
                arguments("w {v}", "<@>"),
                arguments("w a{v}b {v}{v}", "<a@b><@@>"),
                arguments("w 'a {v} b'", "<a @ b>"),
                arguments("w \"a {v} b\"", "<a @ b>"),
                arguments("w $'\\t{v}\\''", "<\t@'>"),
                arguments("w \"it's\" {v} '\"' {v} \\' {v}", "<it's><@><\"><@><'><@>"),
                arguments("w \"a\\{v}\" 'a\\{v}'", "<a\\@><a\\@>"),
                arguments("w \"$(w {v} '{v}' \"{v}\") {v}\"", "<<@><@><@> @>"),
                arguments("t=`w {v} '{v}' \"{v}\"`; w \"$t\" {v}", "<<@><@><@>><@>"),
                arguments("w \"`w {v} '{v}'` {v}\"", "<<@><@> @>"),
                arguments("w \"$(case a in a) w {v};; esac) {v}\"", "<<@> @>"),
                arguments("case a in a) w {v};; esac; (w {v}); { w {v}; }", "<@><@><@>"),
                arguments("w ${u:-a{v}} \"${u:-{v}}\" \"${u:-\"{v}\"}\"", "<a@><@><@>"),
                arguments("w $x{v} \"$x{v}\" ${x}{v}", "<X@><X@><X@>"),
                arguments("w {v}>&1", "<@>"),
                arguments("w {a,b{v}} {v}", "<a><b@><@>"),
                arguments("w $((1 << 2)) {v} # it's {v}\nw {v}", "<4><@><@>"),
                arguments("w $(echo a)#{v}", "<a#@>"),
                arguments("w a\\ #{v}", "<a #@>"),
                arguments("t={v}; w \"$t\"", "<@>"),
                arguments("w \"{v}\"'{v}'{v}", "<@@@>"),
                arguments("r <<< {v}", "@\n"),
                arguments("r <<END\n'{v}' $x{v}.\nEND\nw {v}", "'@' X@.\n<@>"),
                arguments("r <<'END'\n$x {v}\nEND\nw {v}", "$x @\n<@>"),
                arguments("r <<A; r <<\"B\"\n{v}.\nA\n{v}.\nB", "@.\n@.\n"),
                arguments("r <<END\n$(w {v})\nEND", "<@>\n"),
                arguments("r <<-END\n\t{v}.\n\tEND\nw {v}", "@.\n<@>"));
    }

    @ParameterizedTest
    @MethodSource("places")
    void aValueStaysOnePieceOfText(String line, String printed) {
        List<String> values = AwkwardValues.all();
        List<String> scripts =
                values.stream().map(value -> PRELUDE + fill(line, value)).toList();
        List<String> outputs = RealBash.outputs(scripts);
        assertThat(outputs).hasSameSizeAs(values);
        assertSoftly(softly -> {
            for (int i = 0; i < values.size(); i++) {
                softly.assertThat(outputs.get(i)).as(scripts.get(i)).isEqualTo(printed.replace("@", values.get(i)));
            }
        });
    }

    @Test
    void numbersWorkInArithmeticAndRanges() {
        assertThat(RealBash.outputs(List.of(fill("echo $(( ({v} + 1) * 2 )) {1..{v}}; (({v} > 2)) && echo big", "3"))))
                .containsExactly("8 1 2 3\nbig\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"echo ${v} {other} {} {v,w} { v }", "awk '{print $1}'", "echo \\{v}", "echo 'open {"})
    void otherBracesStayAsTyped(String line) {
        assertThat(fill(line, "value")).isEqualTo(line);
    }

    @Test
    void plainValuesAreNotQuoted() {
        assertThat(fill("train --lr={v} out/{v}.pt", "1e-3")).isEqualTo("train --lr=1e-3 out/1e-3.pt");
    }

    @Test
    void aValueCannotEndAHereDocument() {
        assertThatThrownBy(() -> fill("cat <<END\n{v}\nEND", "a\nEND\nb"))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("another delimiter");
    }

    @Test
    void argumentsAreFilledOnceAndNotQuoted() {
        Command argv = new Command.Argv(List.of("{a}{b}", "${a}", "{{a}}", "{c}"));
        assertThat(argv.fill(Map.of("a", "{b} '", "b", "2")).pieces())
                .containsExactly("{b} '2", "${a}", "{{b} '}", "{c}");
    }

    @Test
    void namesAreFoundInOrder() {
        assertThat(Placeholders.namesIn("{b} ${x} {opt.lr-max} {1} {a b} {b}")).containsExactly("b", "opt.lr-max");
    }

    private static String fill(String line, String value) {
        return new Command.Line(line).fill(Map.of("v", value)).text();
    }
}
