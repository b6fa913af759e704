package dev.stoker.service;

import dev.stoker.model.JobSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;

/** A submission. {@code settings} has those that concern it as a whole, such as its name and its priority. */
public record JobRequest(WorkRequest work, Terms terms, SettingValues settings) {
    public static JobRequest of(WorkRequest work, SettingValues given) {
        return new JobRequest(work, Terms.DEFAULT.with(given), given);
    }

    static JobRequest of(WorkRequest work, Terms terms) {
        return new JobRequest(work, terms, SettingValues.NONE);
    }

    <T> T get(Setting<T> setting) {
        return settings.get(setting);
    }

    String name() {
        return get(JobSettings.NAME);
    }

    boolean resume() {
        return get(JobSettings.RESUME);
    }

    <T> JobRequest with(Setting<T> setting, T value) {
        return new JobRequest(work, terms, settings.with(setting, value));
    }

    JobRequest withTerms(Terms value) {
        return new JobRequest(work, value, settings);
    }
}
