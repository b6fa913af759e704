package dev.stoker.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Conditions;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Draws;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Law;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shuffle;
import dev.stoker.model.Work;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SpecJsonTest {
    private static final String AWKWARD = "é 🔥 \"\\\n\uDCFF";

    private static final Work SEARCH = Work.of(new Command.Line("true"))
            .withDraws(new Draws(
                    Stream.of("a=uniform(-1,2.50)", "b=loguniform(1e-5,100)", "c=int(-3,4)", "d=choice(x,'',1..3)")
                            .map(Law::parse)
                            .toList(),
                    -7,
                    20));

    static Stream<Work> works() {
        List<Axis> axes = List.of(Axis.parse("n=007..100..3,x,''"));
        return Stream.of(
                Work.of(new Command.Line(AWKWARD)),
                SEARCH,
                Work.of(new Command.Argv(List.of("echo", "", AWKWARD))),
                new Work(null, List.of("a", "b"), 9, axes, new Shuffle(Long.MIN_VALUE, Long.MAX_VALUE)));
    }

    @ParameterizedTest
    @MethodSource("works")
    void aJobSurvivesStorageAsOneAsciiLine(Work work) {
        String stored = SpecJson.of(spec(work)).toString();
        assertThat(stored).matches("[ -~]+");
        assertThat(SpecJson.spec(Json.parse(stored))).isEqualTo(spec(work));
    }

    @Test
    void aDamagedJobNamesTheField() {
        Json damaged = SpecJson.of(spec(Work.of(new Command.Line("true")))).put("needs", null);
        assertThatThrownBy(() -> SpecJson.spec(Json.parse(damaged.toString())))
                .isInstanceOf(Json.MalformedException.class)
                .hasMessage("\"needs\" is missing");
    }

    @Test
    void aRandomSearchHasATraitThatTheFirstReleaseRefuses() {
        assertThat(Json.parse(SpecJson.of(spec(SEARCH)).toString())
                        .object("policy")
                        .strings("traits"))
                .contains("NEEDS_A_NEWER_STOKER:--random");
    }

    @Test
    void aLawOfALaterReleaseIsRefused() {
        String stored = SpecJson.of(spec(SEARCH)).toString().replace("loguniform", "normal");
        assertThatThrownBy(() -> SpecJson.spec(Json.parse(stored))).hasMessage("the law normal needs a newer Stoker");
    }

    private static JobSpec spec(Work work) {
        return new JobSpec(
                "name",
                "title",
                work,
                new Origin("/" + AWKWARD, "/snapshot", 18, "1a2b", true, "digest")
                        .under(new Conditions(
                                "host", -5, List.of(0, 3), Map.of(1, new Conditions.Limit(7, Long.MAX_VALUE)))),
                DeviceChoice.gpus("2,0"),
                new Needs(250, Needs.AUTO_VRAM, 4, 1L << 40, "H100", true),
                new Policy(
                        SettingValues.read(
                                JobSettings.policy(),
                                setting -> setting.label().isEmpty()
                                        ? "true"
                                        : "" + setting.flag().length()),
                        Set.of(Policy.Trait.values())));
    }
}
