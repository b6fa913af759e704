package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.FileNoteStore;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Pool;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a cluster of one healthy node does not show: outages, lost nodes, added containers and suspended Jobs. */
class KubernetesTest {
    /** Each verb prints the file of its name, or fails with the file VERB.error. */
    private static final String KUBECTL = """
            #!/bin/bash
            cd "${0%/*}" && echo "$*" >>calls
            while [[ $1 == -* ]]; do shift; done
            [[ ! -e $1.error ]] || { cat "$1.error" >&2; exit 1; }
            [[ ! -e $1 ]] || cat "$1"
            """;

    private static final String RUNNING =
            "'phase':'Running','containerStatuses':[{'name':'agent','state':{'running':{}}}]";
    private static final String DELETED = ",'deletionTimestamp':'2026-01-01T00:00:00Z'";

    @TempDir
    Path folder;

    private final List<String> notices = new ArrayList<>();
    private AllocationLog allocationLog;
    private Provider kubernetes;
    private Pool pool;
    private Moment now = Moment.now();

    @BeforeEach
    void open() throws IOException {
        assertThat(Files.writeString(folder.resolve("kubectl"), KUBECTL)
                        .toFile()
                        .setExecutable(true))
                .isTrue();
        answer(
                "config",
                "{'current-context':'lab','contexts':[{'context':{}}],'clusters':[{'cluster':{'server':'https://api'}}]}");
        listing();
        allocationLog = new AllocationLog(new FileNoteStore(folder.resolve("pool")), "test");
        kubernetes = config("--namespace", "vision")
                .open(
                        new ProviderConfig.Context(environment(), allocationLog, () -> folder, notices::add),
                        new Launch(
                                new Launch.Startup("", 1, Units.HOUR),
                                "/opt/stoker",
                                List.of("pool-agent"),
                                Launch.OnCrash.END));
        pool = new Pool(kubernetes, allocationLog, new Pool.Settings(1, 9, 1, Units.HOUR, new Json()), notices::add);
    }

    @Test
    void aFailedListingEndsNothingAndALostAnswerDoublesNothing() throws IOException {
        answer("create.error", "error: unexpected EOF");
        step();
        answer("get.error", "E0101 00:00:00.1 7 memcache.go:265] noise\nUnable to connect to the server: timeout");
        step();
        step();
        assertThat(notices.getLast()).endsWith("listed: Unable to connect to the server: timeout");
        Files.delete(folder.resolve("get.error"));
        listing(job(0, ""), pod(0, "", RUNNING));
        step();
        assertThat(pool.describe()).isEqualTo("1 running");
        assertThat(calls("create")).singleElement().asString().startsWith("--context=lab --namespace=vision ");
    }

    @Test
    void aPodOnALostNodeProvesNothingWhileItsAgentReports() throws IOException {
        step();
        listing(job(0, "'status':{'failed':1}"), pod(0, DELETED, RUNNING + disrupted("DeletionByTaintManager")));
        step();
        assertThat(pool.describe()).isEqualTo("1 unreachable (DeletionByTaintManager)");
        assertThat(pool.hasEnded(0)).isFalse();

        listing(
                job(0, "'status':{'failed':1}"),
                pod(0, DELETED, RUNNING.replace("Running", "Failed") + disrupted("DeletionByPodGC")));
        step();
        assertThat(pool.hasEnded(0)).isTrue();
        assertThat(kubernetes.provesDeath(allocationLog.tag(0), false)).isFalse();
        assertThat(kubernetes.provesDeath(allocationLog.tag(0), true)).isTrue();
    }

    @Test
    void evictionsPauseNothingButFailedStartsDo() throws IOException {
        answer("logs", "starting\n");
        step();
        for (int number = 0; number < 7; number++) {
            assertThat(pool.pause()).isEmpty();
            listing(
                    job(number, ""),
                    pod(
                            number,
                            "",
                            number < 4
                                    ? exited("Failed", "Error") + disrupted("PreemptionByScheduler")
                                    : exited("Failed", "OOMKilled")));
            step();
            assertThat(kubernetes.provesDeath(allocationLog.tag(number), false)).isTrue();
        }
        assertThat(pool.failure()).get().asString().endsWith("  | starting\n  | OOMKilled");
        assertThat(notices).hasSize(7).first().asString().endsWith(": PreemptionByScheduler");
        assertThat(calls("delete")).isEmpty();
    }

    @Test
    void aPodThatAnAddedContainerKeepsAliveIsDeletedByItsLabels() throws IOException {
        step();
        listing(job(0, ""), pod(0, "", exited("Running", "Completed")));
        step();
        step();
        assertThat(calls("delete"))
                .singleElement()
                .asString()
                .contains("--selector=stoker-pool=" + allocationLog.pool() + ",stoker-allocation="
                        + allocationLog.tag(0) + " ");
    }

    @Test
    void aSuspendedJobWaitsAndAnAgentThatHasComeIsNotWithdrawn() throws IOException {
        step();
        listing(job(0, "'spec':{'suspend':true}"), pod(0, DELETED, exited("Failed", "Error")));
        step();
        assertThat(pool.describe()).isEqualTo("1 pending (the Job is suspended)");
        assertThat(kubernetes.provesDeath(allocationLog.tag(0), false)).isFalse();

        listing(job(0, ""), pod(0, "", "'phase':'Pending'"));
        assertThat(allocationLog.arrive(0)).isTrue();
        assertThat(Pool.stop(kubernetes, allocationLog, Pool.Scope.UNUSED)).isTrue();
        assertThat(calls("delete")).isEmpty();
    }

    @Test
    void aStoredConfigurationNeedsNeitherTheFileNorTheCurrentContext() throws IOException {
        answer(
                "patch",
                "{'kind':'Pod','metadata':{'namespace':'nlp'},'spec':{'containers':[{'resources':{'limits':{'amd.com/gpu':2}}}]}}");
        String stored =
                Providers.json(config("--pod-template", folder + "/patch")).toString();
        Files.delete(folder.resolve("kubectl"));
        ProviderConfig read = Providers.read(Json.parse(stored));
        assertThat(read.place(Map.of())).isEqualTo("https://api nlp");
        assertThat(read.gpus()).hasValue(2);
        assertThat(Providers.json(read)).hasToString(stored);
    }

    @Test
    void withoutAContextOnlyAPodHasACluster() throws IOException {
        answer("config.error", "error: current-context must exist in order to minify");
        assertThatThrownBy(() -> config("--kubectl", "").json())
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("set KUBECONFIG");
        ProviderConfig inPod = KubernetesConfig.of(
                new ProviderOption.Given(Map.of("--agent-image", "x")),
                Map.of("PATH", folder + ":/usr/bin:/bin", "KUBERNETES_SERVICE_HOST", "api"));
        assertThat(inPod.json().strings("options")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --kubectl        | --token abc                      | in your kubeconfig
            --kubectl        | -n other                         | with --namespace
            --namespace      | Vision                           | lower-case
            --cpus-per-agent | 0                                | --cpus-per-agent
            --pod-template   | /nonexistent                     | no such file
            --setup          | export PGPASSWORD="abc"          | holds a password
            --setup          | Q=postgresql://me:abc@db/lab     | holds a password
            """)
    void wrongFlagsAreRefused(String flag, String value, String words) {
        assertThatThrownBy(() -> config(flag, value).json())
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(words)
                .hasMessageNotContaining("abc");
    }

    private ProviderConfig config(String flag, String value) {
        return KubernetesConfig.of(
                new ProviderOption.Given(Map.of("--agent-image", "train", flag, value)), environment());
    }

    private Map<String, String> environment() {
        return Map.of("PATH", folder + ":/usr/bin:/bin");
    }

    private void step() {
        now = now.plus(30 * Units.SECOND);
        pool.step(new Counts(Map.of(TaskState.QUEUED, 1)), now);
    }

    private String job(int number, String fields) {
        return object("Job", number, "", fields.isEmpty() ? "'status':{}" : fields);
    }

    private String pod(int number, String metadata, String status) {
        return object("Pod", number, metadata, "'status':{" + status + "}");
    }

    private String object(String kind, int number, String metadata, String fields) {
        return "{'kind':'%s','metadata':{'name':'n','labels':{'stoker-allocation':'%s'}%s},%s}"
                .formatted(kind, allocationLog.tag(number), metadata, fields);
    }

    private static String exited(String phase, String reason) {
        return "'phase':'" + phase + "','containerStatuses':[{'name':'agent','state':{'terminated':{'reason':'" + reason
                + "'}}}]";
    }

    private static String disrupted(String reason) {
        return ",'conditions':[{'type':'DisruptionTarget','status':'True','reason':'" + reason + "'}]";
    }

    private void listing(String... objects) throws IOException {
        answer("get", "{'items':[" + String.join(",", objects) + "]}");
    }

    private void answer(String file, String text) throws IOException {
        Files.writeString(folder.resolve(file), text.replace('\'', '"'));
    }

    private List<String> calls(String verb) throws IOException {
        return Files.readAllLines(folder.resolve("calls")).stream()
                .filter(call -> call.contains(" " + verb + " "))
                .toList();
    }
}
