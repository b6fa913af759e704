package dev.stoker.model;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * Something that a user can say about a job. Its flag, its field in the HTTP API and its stored form all follow from its
 * declaration in {@link JobSettings}.
 */
public final class Setting<T> {
    private final String name;
    private final String label;
    private final T usual;
    private final Function<String, T> reader;
    private String help = "";
    private String letter = "";
    private String storedKey = "";
    private String separator = "";
    private boolean essential;

    /**
     * @param name as in {@code retry-delay}
     * @param label stands for the value in the help, and is empty for a switch
     * @param usual the value when the user says nothing
     * @param reader reads the value as it was typed, or throws a {@link UsageException}
     */
    Setting(String name, String label, T usual, Function<String, T> reader) {
        this.name = name;
        this.label = label;
        this.usual = usual;
        this.reader = reader;
    }

    static Setting<Boolean> toggle(String name) {
        return new Setting<>(name, "", false, text -> switch (text.toLowerCase(Locale.ROOT)) {
            case "true" -> true;
            case "false", "" -> false;
            default -> throw new UsageException("--" + name + " is true or false, not " + Shell.quote(text));
        });
    }

    static Setting<String> text(String name, String label) {
        return new Setting<>(name, label, "", text -> text);
    }

    /** Its flag may be given several times, and each value stays whole, commas and all. */
    static Setting<List<String>> texts(String name, String label) {
        Setting<List<String>> setting = new Setting<>(name, label, List.of(), text -> List.of(text.split("\0", -1)));
        setting.separator = "\0";
        return setting;
    }

    /** It is 0 unless given. */
    static Setting<Integer> whole(String name, int least, int most) {
        return new Setting<>(name, "N", 0, text -> Values.whole("--" + name, text, least, most));
    }

    static Setting<Long> duration(String name, long usual) {
        return new Setting<>(name, "TIME", usual, text -> Values.duration("--" + name, text));
    }

    /** It is 0, which means no limit, unless given. */
    static Setting<Long> timeLimit(String name) {
        return new Setting<>(name, "TIME", 0L, text -> Values.positiveDuration("--" + name, text));
    }

    Setting<T> help(String text) {
        help = text;
        return this;
    }

    Setting<T> letter(String flag) {
        letter = flag;
        return this;
    }

    /** For a setting that every stored job has. Any other is stored under its {@link #field}, and may be missing. */
    Setting<T> alwaysStoredAs(String key) {
        storedKey = key;
        return this;
    }

    /** Its flag may be given several times, which is the same as once with commas between the values. */
    Setting<T> repeatable() {
        separator = ",";
        return this;
    }

    /** Without it a task would do something else, so a Stoker that does not know it must refuse the job. */
    Setting<T> essential() {
        essential = true;
        return this;
    }

    public boolean isEssential() {
        return essential;
    }

    public String flag() {
        return "--" + name;
    }

    /** The short flag, or empty. */
    public String letter() {
        return letter;
    }

    /** Its name in JSON and wherever else a dash will not do. */
    public String field() {
        return name.replace('-', '_');
    }

    public String storedKey() {
        return isAlwaysStored() ? storedKey : field();
    }

    public boolean isAlwaysStored() {
        return !storedKey.isEmpty();
    }

    public String label() {
        return label;
    }

    public String help() {
        return help;
    }

    public boolean isRepeatable() {
        return !separator.isEmpty();
    }

    /** Several values, as the one text that this setting reads. */
    public String join(List<String> values) {
        return String.join(separator.isEmpty() ? "," : separator, values);
    }

    public T usual() {
        return usual;
    }

    T read(String text) {
        return reader.apply(text);
    }

    @Override
    public String toString() {
        return flag();
    }
}
