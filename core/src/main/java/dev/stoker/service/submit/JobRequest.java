package dev.stoker.service.submit;

import dev.stoker.model.JobSettings;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;

/** A submission. {@code settings} has those that concern it as a whole, such as its name and its priority. */
public record JobRequest(WorkRequest work, RunSettings terms, SettingValues settings) {
    public static JobRequest of(WorkRequest work, SettingValues given) {
        return new JobRequest(work, RunSettings.DEFAULT.with(given), given);
    }

    public static JobRequest of(WorkRequest work, RunSettings terms) {
        return new JobRequest(work, terms, SettingValues.NONE);
    }

    <T> T get(Setting<T> setting) {
        return settings.get(setting);
    }

    String name() {
        return get(JobSettings.NAME);
    }

    public boolean resume() {
        return get(JobSettings.RESUME);
    }

    public <T> JobRequest with(Setting<T> setting, T value) {
        return new JobRequest(work, terms, settings.with(setting, value));
    }

    public JobRequest withTerms(RunSettings value) {
        return new JobRequest(work, value, settings);
    }
}
