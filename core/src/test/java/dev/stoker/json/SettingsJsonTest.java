package dev.stoker.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SettingsJsonTest {
    private static final String FIRST_VERSION = """
            {"parallel":2,"retries":0,"retry_delay":1000,"success_codes":[0],"timeout":0,"stall":0,"grace":30000,\
            "notify":"","host":"","traits":["FAIL_FAST","URGENT","SEES_ALL_GPUS"]}""";

    private static final Policy POLICY = Policy.DEFAULT
            .with(JobSettings.JOBS, 2)
            .with(JobSettings.URGENT)
            .with(JobSettings.FAIL_FAST)
            .with(Policy.Trait.SEES_ALL_GPUS);

    @Test
    void aPolicyHasTheFormOfTheFirstVersion() {
        assertThat(SettingsJson.of(POLICY)).hasToString(FIRST_VERSION);
        assertThat(SettingsJson.policy(Json.parse(FIRST_VERSION))).isEqualTo(POLICY);
    }

    @Test
    void aNewerSettingOnlyAddsAField() {
        assertThat(SettingsJson.of(POLICY.with(JobSettings.WARM)).toString().replace("\"warm\":true,", ""))
                .isEqualTo(FIRST_VERSION);
    }

    static Stream<Setting<?>> stored() {
        return JobSettings.policy().stream();
    }

    @ParameterizedTest
    @MethodSource("stored")
    void whatWasTypedSurvivesStorage(Setting<?> setting) {
        SettingValues typed =
                SettingValues.read(List.of(setting), _ -> setting.label().isEmpty() ? "true" : "7");
        Policy policy = new Policy(typed, Policy.DEFAULT.traits());
        assertThat(SettingsJson.policy(Json.parse(SettingsJson.of(policy).toString())))
                .isEqualTo(policy)
                .isNotEqualTo(Policy.DEFAULT);
    }

    @Test
    void aReleaseThatLacksAnEssentialSettingRefusesTheJob() {
        Policy policy = Policy.DEFAULT.with(JobSettings.SETUP, "module load cuda");
        String stored = SettingsJson.of(policy).toString();

        assertThat(SettingsJson.policy(Json.parse(stored))).isEqualTo(policy);
        assertThat(SettingsJson.of(Policy.DEFAULT).strings("traits")).isEmpty();
        assertThatThrownBy(() -> SettingsJson.policy(Json.parse(stored.replace("setup", "later"))))
                .hasMessageContaining("NEEDS_A_NEWER_STOKER:--later");
    }
}
