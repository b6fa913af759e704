package dev.stoker.json;

import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The stored form of settings: a field for each. An older Stoker passes over those that it does not know, unless they are essential. */
final class SettingsJson {
    /** Version 1 of the formats has these switches by name among the traits. */
    private static final List<Setting<Boolean>> AMONG_TRAITS =
            List.of(JobSettings.FAIL_FAST, JobSettings.URGENT, JobSettings.PREEMPTIBLE, JobSettings.REPEATABLE);

    /** Every release refuses a trait that it does not know, and 0.1.0 shows its name. */
    private static final String ESSENTIAL = "NEEDS_A_NEWER_STOKER:";

    /** The verb, which is as essential as a setting. */
    static final String ADD = "add";

    private SettingsJson() {}

    static Json of(List<Setting<?>> settings, SettingValues values) {
        Json json = new Json();
        for (Setting<?> setting : settings) {
            Object value = values.get(setting);
            if (setting.isAlwaysStored() || (!value.equals(setting.usual()) && !AMONG_TRAITS.contains(setting))) {
                json.put(setting.storedKey(), value instanceof Set<?> set ? new TreeSet<>(set) : value);
            }
        }
        return json;
    }

    static SettingValues values(List<Setting<?>> settings, Json json) {
        Map<Setting<?>, Object> values = new HashMap<>();
        for (Setting<?> setting : settings) {
            if (setting.isAlwaysStored() || json.has(setting.storedKey())) {
                values.put(setting, read(json, setting.storedKey(), setting.usual()));
            }
        }
        return new SettingValues(values);
    }

    static Json of(Policy policy) {
        return of(policy, List.of());
    }

    /** {@code alsoEssential} names what else the job uses, outside the policy, that no release may pass over. */
    static Json of(Policy policy, List<String> alsoEssential) {
        List<String> traits = new ArrayList<>();
        AMONG_TRAITS.stream().filter(policy::has).forEach(toggle -> traits.add(traitName(toggle)));
        new TreeSet<>(policy.traits()).forEach(trait -> traits.add(trait.name()));
        Json json = of(JobSettings.policy(), policy.settings());
        JobSettings.policy().stream()
                .filter(setting -> setting.isEssential() && json.has(setting.storedKey()))
                .forEach(setting -> traits.add(ESSENTIAL + setting.flag()));
        alsoEssential.forEach(name -> traits.add(ESSENTIAL + name));
        return json.put("traits", traits);
    }

    static Policy policy(Json json) {
        SettingValues values = values(JobSettings.policy(), json);
        Set<String> names = new TreeSet<>(json.strings("traits"));
        for (Setting<Boolean> toggle : AMONG_TRAITS) {
            values = values.with(toggle, names.remove(traitName(toggle)));
        }
        JobSettings.all().forEach(setting -> names.remove(ESSENTIAL + setting.flag()));
        names.remove(ESSENTIAL + ADD);
        Set<Policy.Trait> traits = EnumSet.noneOf(Policy.Trait.class);
        names.forEach(name -> traits.add(Json.constant(Policy.Trait.class, name)));
        return new Policy(values, traits);
    }

    private static Object read(Json json, String key, Object example) {
        return switch (example) {
            case Boolean _ -> json.flag(key);
            case Integer _ -> json.integer(key);
            case Long _ -> json.number(key);
            case String _ -> json.string(key);
            case Set<?> _ -> Set.copyOf(json.integers(key));
            case List<?> _ -> json.strings(key);
            default -> throw new IllegalArgumentException("the setting " + key + " has no stored form");
        };
    }

    private static String traitName(Setting<Boolean> toggle) {
        return toggle.field().toUpperCase(Locale.ROOT);
    }
}
