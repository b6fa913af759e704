package dev.stoker.pool.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.json.Json;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodTemplateTest {
    @Test
    void theTemplateChoosesTheKindOfGpuAndThePoolHowMany() {
        PodTemplate template = container(
                "{'resources':{'limits':{'nvidia.com/mig-1g.10gb':'2'},'requests':{'nvidia.com/mig-1g.10gb':2}}}");
        assertThat(template.gpus()).hasValue(2);
        assertThat(job(template, 3))
                .contains("'resources':{'limits':{'nvidia.com/mig-1g.10gb':3},'requests':{}}")
                .doesNotContain("VISIBLE");
        assertThat(job(PodTemplate.plain(), 1)).contains("'limits':{'nvidia.com/gpu':1}");
    }

    @Test
    void aPodWithoutGpusIsShownNoneOfItsNodes() {
        assertThat(job(container("{'resources':{'limits':{'nvidia.com/gpu':1}}}"), 0))
                .contains("{'name':'NVIDIA_VISIBLE_DEVICES','value':'void'}")
                .doesNotContain("nvidia.com");
    }

    @Test
    void theTemplatesChoicesStayExceptThoseThatThePoolDependsOn() {
        PodTemplate template = PodTemplate.of(parse("""
                {'kind':'Pod','metadata':{'uid':'old','labels':{'stoker-pool':'other','team':'a'}},
                 'spec':{'restartPolicy':'Always','terminationGracePeriodSeconds':5,'securityContext':{'runAsGroup':7},
                 'containers':[{'args':['old'],'volumeMounts':[{'name':'mine','mountPath':'/dev/shm/'}]}]}}"""));
        assertThat(job(template.runningAs(1000, 1000), 1))
                .contains(
                        "'metadata':{'name':'job','labels':{'stoker-pool':'own','team':'a'}}",
                        "'restartPolicy':'Never'",
                        "'terminationGracePeriodSeconds':5",
                        "{'runAsGroup':7,'runAsUser':1000}")
                .doesNotContain("old", "other", "stoker-shm");
        assertThat(job(PodTemplate.plain(), 1)).contains("'medium':'Memory'", "'terminationGracePeriodSeconds':120");
    }

    @ParameterizedTest
    @CsvSource({"requests, 1.5, 2", "requests, \"2500m\", 3", "limits, \"8\", 8", "limits, \"100m\", 1"})
    void cpusAreRoundedUp(String bound, String amount, int cpus) {
        assertThat(container("{'resources':{'" + bound + "':{'cpu':" + amount + "}}}")
                        .cpus())
                .hasValue(cpus);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {},{}                                                            | must have one container
            {'env':[{'name':'PGPASSWORD','value':'abc'}]}                    | PGPASSWORD holds a password
            {'env':[{'name':'Q','value':'postgresql://me:abc@db/lab'}]}      | Q holds a password
            {'env':[{'name':'Q','value':'postgresql://db/lab?password=abc'}]}| Q holds a password
            {'resources':{'limits':{'nvidia.com/gpu':0.5}}}                  | whole GPUs
            {'volumeMounts':{}}                                              | "volumeMounts" must be a list
            """)
    void mistakesAreNamed(String container, String words) {
        assertThatThrownBy(() -> container(container))
                .hasMessageContaining(words)
                .hasMessageNotContaining("abc");
    }

    @Test
    void aReferenceToAPasswordIsNone() {
        PodTemplate.refusePasswordIn("export PGPASSWORD=\"$(cat /run/secret)\" Q=postgresql://me@db:5432/lab");
        assertThat(job(container("{'env':[{'name':'Q','value':'postgresql://me:$(PGPASSWORD)@db/lab'}]}"), 1))
                .contains("$(PGPASSWORD)");
    }

    private static PodTemplate container(String container) {
        return PodTemplate.of(parse("{'kind':'Pod','spec':{'containers':[" + container + "]}}"));
    }

    private static String job(PodTemplate template, int gpus) {
        return template.job("job", Map.of("stoker-pool", "own"), "true", gpus)
                .toString()
                .replace('"', '\'');
    }

    private static Json parse(String text) {
        return Json.parse(text.replace('\'', '"'));
    }
}
