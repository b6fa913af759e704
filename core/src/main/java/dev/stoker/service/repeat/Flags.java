package dev.stoker.service.repeat;

import dev.stoker.model.Axis;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Draws;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Law;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shell;
import dev.stoker.model.Spelling;
import dev.stoker.model.Work;
import java.util.ArrayList;
import java.util.List;

/** Turns the parts of a stored job back into the flags of {@code submit}. */
final class Flags {
    /** Quoted for bash. */
    final List<String> words = new ArrayList<>();
    /** What the job has and no flag can say. */
    final List<String> unspoken = new ArrayList<>();

    void add(String flag, String value) {
        // Otherwise it could be taken for another flag.
        words.add(flag + (value.startsWith("-") ? "=" : " ") + Shell.quote(value));
    }

    void add(Setting<?> setting, Object value) {
        if (value.equals(setting.usual())) {
            return;
        }
        if (Boolean.TRUE.equals(value)) {
            words.add(setting.flag());
            return;
        }
        List<String> texts = Spelling.of(setting, value);
        if (texts.isEmpty()) {
            unspoken.add("its " + setting.flag());
        }
        texts.forEach(text -> add(setting.letter().isEmpty() ? setting.flag() : setting.letter(), text));
    }

    /** Every setting that is stored with a job, except those that the others imply. */
    void addTerms(RunSettings terms) {
        DeviceChoice devices = terms.devices();
        if (devices.kind() == DeviceChoice.Kind.IDS) {
            add(JobSettings.IDS, devices);
        } else if (!devices.isAny()) {
            add(JobSettings.GPUS, new DeviceChoice(DeviceChoice.Kind.GPUS, devices.names()));
        }
        SettingValues stored = terms.needs().settings().with(terms.policy().settings());
        SettingValues implied = stored.with(meaning(stored));
        SettingValues needed = stored;
        for (Setting<?> setting : JobSettings.changeable()) {
            if (!implied.get(setting).equals(stored.get(setting))) {
                unspoken.add("that it does without the " + setting.flag() + " which its other flags imply");
            } else if (!meaning(needed.without(setting)).equals(meaning(needed))) {
                add(setting, stored.get(setting));
            } else {
                needed = needed.without(setting);
            }
        }
    }

    /** The grid, the random points and their order. */
    void addSweep(Work work, int tasks) {
        List<Axis> axes = work.axes();
        int others = axes.size() - 2;
        int chunks = others >= 0
                        && axes.subList(others, axes.size())
                                .equals(Axis.chunks((int) axes.get(others).size()))
                ? (int) axes.get(others).size()
                : 0;
        for (Axis axis : chunks == 0 ? axes : axes.subList(0, others)) {
            Spelling.of(axis)
                    .ifPresentOrElse(text -> add("-p", text), () -> unspoken.add("the values of " + axis.name()));
        }
        add(JobSettings.CHUNKS, chunks);
        Draws draws = work.draws();
        boolean isSample = work.shuffle() != null && tasks < work.shuffle().size();
        if (draws != null) {
            for (Law law : draws.laws()) {
                Spelling.of(law)
                        .ifPresentOrElse(
                                text -> add(JobSettings.RANDOM.flag(), text),
                                () -> unspoken.add("the law of " + law.name()));
            }
        }
        add(JobSettings.SAMPLES, draws != null ? draws.count() : isSample ? tasks : 0);
        add(JobSettings.SHUFFLE, work.shuffle() != null && !isSample);
        work.seed().ifPresent(seed -> add(JobSettings.SEED, seed.toString()));
    }

    private static SettingValues meaning(SettingValues given) {
        RunSettings terms = RunSettings.DEFAULT.with(given);
        return terms.needs().settings().with(terms.policy().settings());
    }
}
