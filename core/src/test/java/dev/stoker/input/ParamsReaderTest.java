package dev.stoker.input;

import static dev.stoker.input.Fixtures.endless;
import static dev.stoker.input.Fixtures.sample;
import static dev.stoker.input.Fixtures.stream;
import static dev.stoker.input.Fixtures.trickle;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.stoker.model.UsageException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParamsReaderTest {
    private static final List<List<String>> SAMPLE_ROWS =
            List.of(List.of("0.001", "small", "first try"), List.of("0.01", "large", "it's $HOME; `date`"));

    private record Read(List<String> columns, List<List<String>> rows, List<String> notes) {
        List<String> firstColumn() {
            return rows.stream().map(List::getFirst).toList();
        }
    }

    @Test
    void aCleanFileNeedsNoNotes() throws IOException {
        try (InputStream in = sample("params.csv")) {
            assertThat(read(in, "lr", "model", "note"))
                    .isEqualTo(new Read(List.of("lr", "model", "note"), SAMPLE_ROWS, List.of()));
        }
    }

    @Test
    void aSpreadsheetGivesTheSameRowsAndSaysHow() throws IOException {
        try (InputStream in = sample("params-spreadsheet.csv")) {
            Read read = read(in, "lr", "model", "note");
            assertThat(read.columns).containsExactly("lr", "model", "note");
            assertThat(read.rows).isEqualTo(SAMPLE_ROWS);
            assertThat(read.notes)
                    .containsExactly(
                            "the header is on line 3; the text above it was skipped",
                            "{lr} has decimal commas: 0,001 was read as 0.001");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "lr\tmodel\n0.5\ta\n2\tb",
                "lr|model\r0.5|a\r2|b\r",
                "lr model\n0.5 a\n2 b\n",
                "  lr   model \r\n 0.5   a\r\n   2\t\"b\"\r\n",
                "lr   model\n---  -----\n0.5  a\n2    b\n",
                "\n\nlr , model\n 0.5, \"a\"\n\n,\n2 ,b\n",
                "lr,model,,\n0.5,a,,\n2,b\n",
                ",lr,,model\n,0.5,,a\n,2,,b\n",
                "sep=;\r\nlr;model\r\n0,5;a\r\n2;b\r\n",
                "sep=:\nlr:model\n0.5:a\n2:b\n",
                "Sweep\nlr,model\n0.5,a\n2,b\n",
                "# a sweep, the second\nlr,model\n0.5,a\n# more\n2,b\n",
                "# lr,model\nlr,model\n0.5,a\n2,b\n",
                "lr,model\n0.5,a\n\uFEFFlr,model\n2,b\n",
                "lr,model\n-,\n0.5,a\n2,b\n",
                "```csv\nlr,model\n0.5,a\n2,b\n```\n",
                "{\"lr\": 0.5, \"model\": \"a\"}\r\n\r\n{\"model\": \"b\", \"lr\": 2}",
                "```jsonl\n{\"lr\": 0.5, \"model\": \"a\"}\n{\"lr\": 2, \"model\": \"b\"}\n```"
            })
    void everyLayoutGivesTheSameTable(String file) {
        for (Read read : List.of(read(file, "lr", "model"), read(file, "lr"), read(file))) {
            assertThat(read.columns).containsExactly("lr", "model");
            assertThat(read.rows).containsExactly(List.of("0.5", "a"), List.of("2", "b"));
        }
    }

    @Test
    void theCommandsNamesFindAHeaderUnderAWideTitle() {
        Read read = read("Exported by,Ann\n\nLR,seed\n0.5,1\n", "lr");
        assertThat(read.rows).containsExactly(List.of("0.5", "1"));
    }

    @Test
    void aValueThatReadsLikeANameIsNoHeader() {
        assertThat(read("mode\ntrain\neval\n", "train").firstColumn()).containsExactly("train", "eval");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16", "x-UTF-16LE-BOM", "windows-1252"})
    void accentsSurviveEveryEncoding(String encoding) {
        Read read = read(trickle("größe,note\r\n1,\"café\r\n€ \"\"x\"\"\"\r\n".getBytes(Charset.forName(encoding))));
        assertThat(read.columns).containsExactly("größe", "note");
        assertThat(read.rows).containsExactly(List.of("1", "café\n€ \"x\""));
        assertThat(read.notes).hasSize(encoding.equals("windows-1252") ? 1 : 0);
    }

    @Test
    void headersTakeThePlaceholdersSpellingOrBecomeValid() {
        Read read = read(",Learning Rate,batch_size,2nd (%),N,n\n0,1,2,3,4,5\n", "learning_rate", "batch-size", "n");
        assertThat(read.columns).containsExactly("column1", "learning_rate", "batch-size", "_2nd", "N", "n");
        assertThat(read.notes)
                .containsExactly("the column without a header is {column1}", "the column '2nd (%)' is {_2nd}");
    }

    @Test
    void spacesSeparateColumnsOnlyWhereTheNamesSaySo() {
        assertThat(read("Learning Rate   Note\n0,001           first try\n", "learning_rate", "note").rows)
                .containsExactly(List.of("0.001", "first try"));
        assertThat(read("# lr note\n1 \"a  \"\"b\"\"\"\n# more rows\n2 5\"\n", "lr", "note").rows)
                .containsExactly(List.of("1", "a  \"b\""), List.of("2", "5\""));
        assertThat(read("full name\nAnn 2\n", "full_name").rows).containsExactly(List.of("Ann 2"));
        assertThat(read("flags\n--lr 1\n--lr 2\n", "flags").firstColumn()).containsExactly("--lr 1", "--lr 2");
        assertThat(read("lr,batch size\n1,2\n", "size").columns).containsExactly("lr", "batch_size");
        assertThatThrownBy(() -> read("lr note\n1 a\n2 b c\n", "lr", "note"))
                .hasMessageContainingAll("line 3", "quotes around a value that contains spaces");
    }

    @Test
    void aRowOfTotalsIsPointedOutAndKept() {
        for (String last : List.of("Total,3", ",Grand total:", "Average,1.5")) {
            Read read = read("a,b\n1,1\n2,2\n" + last + "\n");
            assertThat(read.rows).hasSize(3);
            assertThat(read.notes).singleElement().asString().contains("line 4", "sums up");
        }
        assertThat(read("reduction,b\nnone,1\nsum,2\nmean,3\n").notes).isEmpty();
    }

    @Test
    void oneColumnKeepsItsCommas() {
        assertThat(read("prompt\na cat, asleep\n#1 dog\n", "prompt").firstColumn())
                .containsExactly("a cat, asleep", "#1 dog");
    }

    static Stream<Arguments> numbers() {
        return Stream.of(
                arguments("x;y\n1,234;0,5\n", "1.234", "decimal commas"),
                arguments("x;y\n1.234,5;a\n", "1234.5", "decimal commas"),
                arguments("x;y\n-1,5E-03;a\n", "-1.5E-03", "decimal commas"),
                arguments("x,y\n\"0,001\",a\n", "0.001", "decimal commas"),
                arguments("x\n0,001\n", "0.001", "decimal commas"),
                arguments("x\n0,1\n", "0,1", "passed as written"),
                arguments("x\ty\n0,1\ta\n", "0,1", "passed as written"),
                arguments("x,y\n\"1,000\",a\n", "1,000", "passed as written"),
                arguments("x;y\n0,1;a\n0,1,2;b\n", "0,1", "passed as written"),
                arguments("x;y\n25\u00A0000;a\n", "25\u00A0000", "passed as written"),
                arguments("x,y\nms,\n1,a\n2,b\n", "ms", "units"));
    }

    @ParameterizedTest
    @MethodSource("numbers")
    void aNumberInDoubtGetsANote(String file, String value, String note) {
        Read read = read(file, "x");
        assertThat(read.firstColumn()).startsWith(value);
        assertThat(read.notes.getFirst()).contains(note);
    }

    @Test
    void jsonValuesKeepTheirSpelling() {
        Read read = read("{\"a\": 1e-3, \"b\": 0.10, \"c\": true, \"d\": [1.0, \"x\"], \"e\": \"0,5\", \"f\": null}");
        assertThat(read.rows).containsExactly(List.of("1e-3", "0.10", "true", "[1.0,\"x\"]", "0,5", "null"));
    }

    @Test
    void pythonsNanAndInfinityKeepTheirSpelling() {
        Read read = read("{\"a\": NaN, \"b\": -Infinity, \"c\": [Infinity, 1e999], \"d\": \"NaN\"}");
        assertThat(read.rows).containsExactly(List.of("NaN", "-Infinity", "[Infinity,1e999]", "NaN"));
    }

    @Test
    void rowsBeyondTheSampleAreReadAlike() {
        Read read = read("lr;seed\n" + "1;2\n".repeat(3000) + "0,5;3\n", "lr");
        assertThat(read.rows).hasSize(3001).endsWith(List.of("0.5", "3"));
    }

    static Stream<Arguments> faults() {
        return Stream.of(
                arguments("\n \n", "p.csv: the file is empty"),
                arguments("a,b\n", "line 1: the file ends with no rows"),
                arguments("0.1,small\n0.2,large\n", "line 1: this row holds values"),
                arguments("a,b\n\"1\n1\",2\n\n3\n", "line 5: the row has 1 cell and the header on line 1 has 2"),
                arguments("a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3 cells"),
                arguments("a,b,\n1,2,3\n", "line 2: a value stands in a column without a header"),
                arguments("a,b\n1,2\n\"3,4\n5,6\n", "line 3: a quoted cell is not closed"),
                arguments("a b,a_b\n1,2\n", "line 1: the columns 'a b' and 'a_b' would both be {a_b}"),
                arguments(
                        "a;b\n1,234;x\n", "line 2: 1,234 in {a} may be thousands or a fraction; write 1234 or 1.2340"),
                arguments("a;b\n0,5;1.000\n", "line 2: 1.000 in {b} may be thousands"),
                arguments("a,b\n1,\0\n", "line 2: has a NUL byte"),
                arguments("a,b\n1,\uDC81\n", "line 2: the text is neither UTF-8 nor Windows-1252"),
                arguments("PK\3\4", "line 1: the file is a zip archive or a workbook"),
                arguments("{\"a\": 1}\n{\"b\": 2}\n", "line 2: the key 'a' is missing"),
                arguments("{\"a\": 1}\n{\"a\": 1, \"b\": 2}\n", "line 2: the key 'b' is not in the first row"),
                arguments("{\"a\": \"\\u0000\"}\n", "line 1: the value of 'a' has a NUL"),
                arguments("{\"a\": 1}\n{\"a\": \n", "line 2: "),
                arguments("{\"a\": " + "[".repeat(100), "at most 64 levels"),
                arguments("[\n{\"a\": 1}\n]\n", "jq -c"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aFaultNamesItsPlaceAndCause(String file, String message) {
        assertThatThrownBy(() -> read(file, "a"))
                .isInstanceOf(UsageException.class)
                .hasMessageStartingWith("p.csv")
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"x", "x\n"})
    void anEndlessCellIsRefused(String piece) {
        assertThatThrownBy(() -> read(endless("a,b\n1,\"", piece), "a")).hasMessageContainingAll("line 2", "128 KiB");
    }

    private static Read read(String file, String... placeholders) {
        return read(stream(file), placeholders);
    }

    private static Read read(InputStream in, String... placeholders) {
        List<List<String>> rows = new ArrayList<>();
        ParamsReader.Table table = ParamsReader.read(in, "p.csv", Set.of(placeholders), rows::add);
        assertThat(table.rows()).isEqualTo(rows.size());
        return new Read(table.columns(), rows, table.notes());
    }
}
