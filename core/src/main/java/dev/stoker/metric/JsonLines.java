package dev.stoker.metric;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.stoker.model.MetricPattern;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/** Reads the file of {@code STOKER_METRICS}: each number in a line's object is a point. */
final class JsonLines {
    private static final String STEP = "step";

    private final Function<String, Series> newSeries;
    private final Predicate<String> isDeclared;
    private final Problems problems;
    private final Map<String, Series> series = new LinkedHashMap<>();
    private long line = 1;

    /** Loaded only for a task that writes such a file. Python writes NaN and Infinity, which are not JSON. */
    private static final class Parsers {
        static final JsonFactory FACTORY = JsonFactory.builder()
                .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                .build();
    }

    JsonLines(Function<String, Series> newSeries, Predicate<String> isDeclared, Problems problems) {
        this.newSeries = newSeries;
        this.isDeclared = isDeclared;
        this.problems = problems;
    }

    Map<String, Series> series() {
        return series;
    }

    void take(String text, boolean endsLine) {
        if (!text.isBlank()) {
            try (JsonParser parser = Parsers.FACTORY.createParser(text.replace("\uFEFF", ""))) {
                while (parser.nextToken() != null) {
                    add(numbers(parser));
                }
            } catch (IOException e) {
                problems.add("json", "wrote something other than a JSON object in line " + line + " of STOKER_METRICS");
            }
        }
        line += endsLine ? 1 : 0;
    }

    private static Map<String, Double> numbers(JsonParser parser) throws IOException {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            throw new IOException("not an object");
        }
        Map<String, Double> numbers = new LinkedHashMap<>();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            Double value = parser.nextToken().isScalarValue() ? MetricPattern.value(parser.getText()) : null;
            if (value != null) {
                numbers.put(name, value);
            }
            parser.skipChildren();
        }
        return numbers;
    }

    private void add(Map<String, Double> numbers) {
        Double given = numbers.remove(STEP);
        Double step = given != null && Double.isFinite(given) ? given : null;
        numbers.forEach((name, value) -> {
            boolean fits = series.size() < MetricPattern.MOST_METRICS && name.length() <= MetricPattern.LONGEST_NAME;
            if (fits || series.containsKey(name) || isDeclared.test(name)) {
                series.computeIfAbsent(name, newSeries).add(step, value);
            } else {
                problems.add(
                        "many",
                        "wrote metrics that were left out; the limit is " + MetricPattern.MOST_METRICS + " names of "
                                + MetricPattern.LONGEST_NAME + " characters");
            }
        });
    }
}
