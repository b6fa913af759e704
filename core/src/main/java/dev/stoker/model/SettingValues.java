package dev.stoker.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Values for some settings. Any other has its usual value. */
public record SettingValues(Map<Setting<?>, Object> given) {
    public static final SettingValues NONE = new SettingValues(Map.of());

    /** {@code typed} has each setting's text, or null. A switch that is false counts as not given. */
    public static SettingValues read(List<Setting<?>> settings, Function<Setting<?>, @Nullable String> typed) {
        Map<Setting<?>, Object> values = new HashMap<>();
        for (Setting<?> setting : settings) {
            String text = typed.apply(setting);
            if (text != null) {
                values.put(setting, setting.read(text));
            }
        }
        values.values().removeIf(Boolean.FALSE::equals);
        return new SettingValues(values);
    }

    @SuppressWarnings("unchecked")
    public <T> T get(Setting<T> setting) {
        return (T) given.getOrDefault(setting, setting.usual());
    }

    public boolean has(Setting<?> setting) {
        return given.containsKey(setting);
    }

    public <T> SettingValues with(Setting<T> setting, T value) {
        return with(new SettingValues(Map.of(setting, value)));
    }

    public SettingValues without(Setting<?> setting) {
        Map<Setting<?>, Object> values = new HashMap<>(given);
        values.remove(setting);
        return new SettingValues(values);
    }

    /** Where both have a value, the other one's counts. */
    public SettingValues with(SettingValues other) {
        Map<Setting<?>, Object> values = new HashMap<>(given);
        values.putAll(other.given);
        return new SettingValues(values);
    }

    /** Those of these settings whose value is not the usual one. Equal meanings are then equal objects. */
    SettingValues unusual(List<Setting<?>> settings) {
        Map<Setting<?>, Object> values = new HashMap<>(given);
        values.entrySet()
                .removeIf(entry -> !settings.contains(entry.getKey())
                        || entry.getValue().equals(entry.getKey().usual()));
        return new SettingValues(values);
    }
}
