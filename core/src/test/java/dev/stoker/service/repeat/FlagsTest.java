package dev.stoker.service.repeat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Law;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shuffle;
import dev.stoker.model.Spelling;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlagsTest {
    /** Each setting is tried with those of these that it takes. */
    private static final List<String> VALUES = List.of(
            "true", "7", "0", "0.125", "90061001ms", "0s", "1.5G", "1000001K", "auto", "0,3", "it's $HOME", "-x");

    @Test
    void everyValueOfEverySettingIsWrittenSoThatItReadsBack() {
        for (Setting<?> setting : JobSettings.all()) {
            List<SettingValues> tried = VALUES.stream()
                    .flatMap(text -> read(setting, text).stream())
                    .toList();
            assertThat(tried).as("no value here suits %s", setting).isNotEmpty();
            for (SettingValues given : tried) {
                List<String> texts = Spelling.of(setting, given.get(setting));
                assertThat(texts).as("%s", given).isNotEmpty();
                assertThat(read(setting, setting.join(texts))).contains(given);
                if (JobSettings.changeable().contains(setting)
                        && !given.get(setting).equals(setting.usual())) {
                    assertThat(terms(given).words)
                            .as("%s", given)
                            .isNotEmpty()
                            .allMatch(word ->
                                    word.startsWith(setting.letter().isEmpty() ? setting.flag() : setting.letter()));
                }
            }
        }
    }

    /** These are not stored as settings, so a new one needs code in SubmitLine and Rerun. */
    @Test
    void theOtherSettingsAreKnown() {
        assertThat(JobSettings.all().stream()
                        .filter(setting -> !JobSettings.changeable().contains(setting))
                        .map(Setting::field))
                .isSubsetOf(
                        "chunks",
                        "random",
                        "samples",
                        "shuffle",
                        "seed",
                        "resume",
                        "name",
                        "priority",
                        "after",
                        "after_any",
                        "after_each",
                        "snapshot");
    }

    @Test
    void valuesAreExactAndWhatFastImpliesIsLeftOut() {
        SettingValues given = SettingValues.NONE
                .with(JobSettings.FAST, true)
                .with(JobSettings.TIMEOUT, 5_400_001L)
                .with(JobSettings.MEM, 1_073_741_825L)
                .with(JobSettings.METRIC, List.of("a,b", "-c"));
        assertThat(terms(given).words)
                .containsExactly("--mem 1073741825B", "--fast", "--timeout 1h30m1ms", "--metric a,b", "--metric=-c");
    }

    @Test
    void aLeverThatWasSwitchedOffLaterIsNamed() {
        RunSettings fast = RunSettings.DEFAULT.with(SettingValues.NONE.with(JobSettings.FAST, true));
        Flags flags = new Flags();
        flags.addTerms(
                new RunSettings(fast.devices(), fast.needs(), fast.policy().with(JobSettings.MPS, false)));
        assertThat(flags.unspoken).singleElement().asString().contains("--mps");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"x=1..5,007..010,0..100..25,-3..-1", "x=\"1..5\",\"a,b\",\"\",\" y\",'say \"hi\",',[1,2],it's"})
    void anAxisIsWrittenAsItWasTyped(String typed) {
        assertThat(Spelling.of(Axis.parse(typed))).contains(typed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"x=uniform(-0.5,100)", "x=loguniform(1E-30,0.1)", "x=int(-3,8)", "x=choice(a,\"b,c\",01..03)"})
    void aLawIsWrittenAsItWasTyped(String typed) {
        assertThat(Spelling.of(Law.parse(typed))).contains(typed);
    }

    @Test
    void aSampleAShuffleAndChunksKeepTheirSeedAndSize() {
        Work chunks = new Work(new Command.Line("x"), List.of(), 1, Axis.chunks(8), new Shuffle(-5, 8));
        assertThat(sweep(chunks, 8).words).containsExactly("--chunks 8", "--shuffle", "--seed=-5");
        assertThat(sweep(chunks, 3).words).containsExactly("--chunks 8", "--samples 3", "--seed=-5");
    }

    @Test
    void aValueFromAProgramThatNoFlagCanHoldIsNamed() {
        Axis odd = new Axis("x", List.of(new Axis.Literal("a\",',b")));
        assertThat(sweep(new Work(new Command.Line("x"), List.of(), 1, List.of(odd), null), 1).unspoken)
                .containsExactly("the values of x");
    }

    private static Flags sweep(Work work, int tasks) {
        Flags flags = new Flags();
        flags.addSweep(work, tasks);
        return flags;
    }

    private static Flags terms(SettingValues given) {
        Flags flags = new Flags();
        flags.addTerms(RunSettings.DEFAULT.with(given));
        assertThat(flags.unspoken).isEmpty();
        return flags;
    }

    private static Optional<SettingValues> read(Setting<?> setting, String text) {
        try {
            return Optional.of(SettingValues.read(List.of(setting), _ -> text));
        } catch (UsageException unsuitable) {
            return Optional.empty();
        }
    }
}
