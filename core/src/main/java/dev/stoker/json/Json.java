package dev.stoker.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.stoker.model.Limits;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A JSON object on top of Jackson's streaming API, which starts much faster than its data binding. */
public final class Json {
    /** Escaping lets the raw bytes in a {@link Text} string survive storage. */
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Limits.JSON_DEPTH)
                    .build())
            .build();

    private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

    /** A number exactly as it was written. */
    public record Numeral(String text) {}

    /** The text is not the JSON that was expected. */
    public static final class MalformedException extends StokerException {
        private static final long serialVersionUID = 1L;

        public MalformedException(String message) {
            super(message);
        }
    }

    public static Json parse(String text) {
        try (JsonParser parser = FACTORY.createParser(text)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw new MalformedException("expected an object in braces");
            }
            Json object = readObject(parser);
            if (parser.nextToken() != null) {
                throw new MalformedException("unexpected text after the object");
            }
            return object;
        } catch (JsonProcessingException e) {
            String where = e.getLocation() == null || text.strip().indexOf('\n') < 0
                    ? ""
                    : "line " + e.getLocation().getLineNr() + ": ";
            throw new MalformedException(where + withoutInternals(e.getOriginalMessage()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Any value as JSON for other programs, which need valid Unicode. */
    public static String forUsers(@Nullable Object value) {
        return write(value, Text::wellFormed);
    }

    /** Takes strings, numbers, booleans, enums, objects, collections and maps with string keys. */
    public Json put(String key, @Nullable Object value) {
        fields.put(key, value);
        return this;
    }

    public Set<String> keys() {
        return fields.keySet();
    }

    public @Nullable Object get(String key) {
        return fields.get(key);
    }

    public boolean has(String key) {
        return fields.get(key) != null;
    }

    public String string(String key) {
        return as(String.class, key, fields.get(key));
    }

    public @Nullable String optionalString(String key) {
        return has(key) ? string(key) : null;
    }

    public long number(String key) {
        return whole(key, fields.get(key));
    }

    public @Nullable Long optionalNumber(String key) {
        return has(key) ? number(key) : null;
    }

    public int integer(String key) {
        return Math.clamp(number(key), Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    public boolean flag(String key) {
        return has(key) && as(Boolean.class, key, fields.get(key));
    }

    public Json object(String key) {
        return as(Json.class, key, fields.get(key));
    }

    public <E extends Enum<E>> E choice(String key, Class<E> type) {
        return constant(type, string(key));
    }

    public List<String> strings(String key) {
        return list(key, element -> as(String.class, key, element));
    }

    public List<Integer> integers(String key) {
        return list(key, element -> (int) whole(key, element));
    }

    public <T> List<T> objects(String key, Function<Json, T> reader) {
        return list(key, element -> reader.apply(as(Json.class, key, element)));
    }

    public static <E extends Enum<E>> E constant(Class<E> type, String name) {
        try {
            return Enum.valueOf(type, name);
        } catch (IllegalArgumentException e) {
            throw new MalformedException("unknown value " + name);
        }
    }

    /** The text to store, in ASCII and on one line. */
    @Override
    public String toString() {
        return write(this, UnaryOperator.identity());
    }

    private <T> List<T> list(String key, Function<@Nullable Object, T> reader) {
        List<T> elements = new ArrayList<>();
        for (Object element : as(List.class, key, fields.get(key))) {
            elements.add(reader.apply(element));
        }
        return List.copyOf(elements);
    }

    private static long whole(String key, @Nullable Object value) {
        try {
            return value instanceof Number number
                    ? number.longValue()
                    : Long.parseLong(as(Numeral.class, key, value).text());
        } catch (NumberFormatException e) {
            throw new MalformedException("\"" + key + "\" must be a whole number");
        }
    }

    private static <T> T as(Class<T> type, String key, @Nullable Object value) {
        if (value != null && type.isInstance(value)) {
            return type.cast(value);
        }
        String expected = switch (type.getSimpleName()) {
            case "String" -> "text in quotes";
            case "Numeral" -> "a whole number";
            case "Boolean" -> "true or false";
            case "List" -> "a list";
            default -> "an object";
        };
        throw new MalformedException("\"" + key + "\" " + (value == null ? "is missing" : "must be " + expected));
    }

    private static String withoutInternals(String message) {
        return message.contains("nesting depth")
                ? "JSON may nest at most " + Limits.JSON_DEPTH + " levels"
                : message.replaceAll("(?s) ?\\((for \\w+ starting|start marker|not recognized).*|: enable `.*", "");
    }

    private static Json readObject(JsonParser parser) throws IOException {
        Json object = new Json();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
            String key = parser.currentName();
            parser.nextToken();
            object.put(key, readValue(parser));
        }
        return object;
    }

    private static @Nullable Object readValue(JsonParser parser) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> readObject(parser);
            case START_ARRAY -> {
                List<@Nullable Object> elements = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    elements.add(readValue(parser));
                }
                yield elements;
            }
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> new Numeral(parser.getText());
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_NULL -> null;
            default -> parser.getText();
        };
    }

    private static String write(@Nullable Object value, UnaryOperator<String> clean) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = FACTORY.createGenerator(text)) {
            writeValue(out, value, clean);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static void writeValue(JsonGenerator out, @Nullable Object value, UnaryOperator<String> clean)
            throws IOException {
        switch (value) {
            case null -> out.writeNull();
            case String string -> out.writeString(clean.apply(string));
            case Number number -> out.writeNumber(number.toString());
            case Numeral numeral -> out.writeNumber(numeral.text());
            case Boolean flag -> out.writeBoolean(flag);
            case Enum<?> constant -> out.writeString(constant.name());
            case Json object -> writeValue(out, object.fields, clean);
            case Collection<?> elements -> {
                out.writeStartArray();
                for (Object element : elements) {
                    writeValue(out, element, clean);
                }
                out.writeEndArray();
            }
            case Map<?, ?> map -> {
                out.writeStartObject();
                for (Map.Entry<?, ?> field : map.entrySet()) {
                    out.writeFieldName(clean.apply(String.valueOf(field.getKey())));
                    writeValue(out, field.getValue(), clean);
                }
                out.writeEndObject();
            }
            default -> throw new IllegalArgumentException("not a JSON value: " + value.getClass());
        }
    }
}
