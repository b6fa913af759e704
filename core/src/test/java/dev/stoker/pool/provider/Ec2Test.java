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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What moto does not imitate: client tokens, lost answers, late listings and spot losses. */
class Ec2Test {
    /** An instance is a file named by its token. Each line of {@code faults} spoils one launch request. */
    private static final String AWS = """
            #!/bin/bash
            cd "${0%/*}" && mkdir -p instances
            shopt -s nullglob
            case $2 in
              run-instances)
                while [[ $1 != --client-token ]]; do shift; done
                echo "$2" >>requests
                fault=$(head -n 1 faults) && sed -i 1d faults
                if [[ $fault == [A-Z]* ]]; then
                  echo "An error occurred ($fault) when calling the RunInstances operation" >&2
                  exit 254
                fi
                [[ -e instances/$2 ]] || echo running none >"instances/$2"
                [[ $fault != lost ]] || { echo 'Read timeout on endpoint URL' >&2; exit 255; } ;;
              describe-instances)
                printf '{"Reservations": [{"Instances": []}'
                [[ -e late ]] || for file in instances/*; do
                  read -r state reason <"$file"
                  printf ', {"Instances": [{"InstanceId": "%s", "State": {"Name": "%s"}, "StateReason": {"Code": "%s"},
                    "Tags": [{"Key": "stoker-allocation", "Value": "%s"}]}]}' "${file#*/}" "$state" "$reason" "${file#*/}"
                done
                echo ']}' ;;
              terminate-instances) for id in "${@:4}"; do echo terminated user >"instances/$id"; done ;;
              get-console-output) echo '{"Output": "booting\\r\\nstoker: command not found\\r\\n"}' ;;
            esac
            """;

    private static final Counts WORK = new Counts(Map.of(TaskState.QUEUED, 1));
    private static final Counts NOTHING = new Counts(Map.of());

    @TempDir
    Path folder;

    private final List<String> notices = new ArrayList<>();
    private AllocationLog allocationLog;
    private Provider ec2;
    private Pool pool;
    private Moment now = Moment.now();

    @BeforeEach
    void open() throws IOException {
        assertThat(Files.writeString(folder.resolve("aws"), AWS).toFile().setExecutable(true))
                .isTrue();
        spoil();
        allocationLog = new AllocationLog(new FileNoteStore(folder.resolve("pool")), "test");
        ec2 = new Ec2.Config("gpu", Ec2.Market.SPOT, "", List.of())
                .open(
                        new ProviderConfig.Context(
                                Map.of("PATH", folder + ":/usr/bin:/bin"), allocationLog, () -> folder, notices::add),
                        new Launch(
                                new Launch.Startup("", 1, Units.HOUR),
                                "/opt/stoker",
                                List.of("pool-agent"),
                                Launch.OnCrash.RESTART));
        pool = new Pool(ec2, allocationLog, new Pool.Settings(4, 4, 1, Units.HOUR, new Json()), notices::add);
    }

    @Test
    void aLaunchWhoseAnswerIsLostIsRepeatedWithTheSameToken() throws IOException {
        spoil("lost");

        steps(3);

        assertThat(requests()).containsExactly(allocationLog.tag(0), allocationLog.tag(0));
        assertThat(pool.allocations()).extracting(Provider.Allocation::tag).containsExactly(allocationLog.tag(0));
    }

    @Test
    void anInstanceThatIsNeitherConfirmedNorListedYetIsNotDoubled() throws IOException {
        spoil("lost", "RequestLimitExceeded", "UnauthorizedOperation");
        Files.createFile(folder.resolve("late"));

        steps(6);
        Files.delete(folder.resolve("late"));
        steps(1);

        assertThat(requests()).containsOnly(allocationLog.tag(0));
        assertThat(pool.describe()).isEqualTo("1 running");
    }

    @Test
    void aLackOfCapacityIsWaitedOutAndAWrongRequestIsNot() throws IOException {
        spoil("InsufficientInstanceCapacity", "InvalidAMIID.NotFound");

        steps(1);

        assertThat(notices).singleElement().asString().contains("waiting", "InsufficientInstanceCapacity");
        assertThatThrownBy(() -> steps(1)).isInstanceOf(UsageException.class).hasMessageContaining("InvalidAMIID");
    }

    @Test
    void spotLossesProveDeathAndPauseNothingButFailedStartsDo() throws IOException {
        for (int number = 0; number < 7; number++) {
            steps(1);
            assertThat(pool.pause()).isEmpty();
            assertThat(ec2.provesDeath(allocationLog.tag(number), false)).isFalse();
            set(
                    allocationLog.tag(number),
                    "terminated "
                            + (number < 4 ? "Server.SpotInstanceTermination" : "Client.InstanceInitiatedShutdown"));
        }
        steps(2);

        assertThat(ec2.provesDeath(allocationLog.tag(0), false)).isTrue();
        assertThat(pool.failure()).get().asString().endsWith("  | stoker: command not found");
        assertThat(requests()).hasSize(7);
    }

    @Test
    void aStoppedInstanceIsTerminatedOnlyIfItIsThePools() throws IOException {
        steps(1);
        set(allocationLog.tag(0), "stopped user");
        set("stoker-0123456789-0", "stopped user");
        assertThat(ec2.list()).hasSize(1);
        assertThat(folder.resolve("instances/" + allocationLog.tag(0)))
                .content()
                .as("looking ends nothing")
                .startsWith("stopped");

        steps(1);

        assertThat(folder.resolve("instances/" + allocationLog.tag(0)))
                .content()
                .startsWith("terminated");
        assertThat(folder.resolve("instances/stoker-0123456789-0")).content().startsWith("stopped");
    }

    @Test
    void anInstanceWhoseAgentHasComeIsNotWithdrawnWhateverTheListingSays() throws IOException {
        steps(1);
        set(allocationLog.tag(0), "pending none");
        assertThat(allocationLog.arrive(0)).isTrue();

        pool.step(new Counts(Map.of(TaskState.RUNNING, 1)), now.plus(Units.MINUTE));

        assertThat(folder.resolve("instances/" + allocationLog.tag(0)))
                .content()
                .startsWith("pending");
    }

    @Test
    void anInstanceWhoseAgentHangsBeforeItsFirstReportIsTerminated() {
        steps(2);
        assertThat(allocationLog.arrive(0)).isTrue();
        steps(2);
        assertThat(pool.describe()).isEqualTo("1 running");

        now = now.plus(Units.HOUR);
        steps(1);

        assertThat(folder.resolve("instances/" + allocationLog.tag(0)))
                .content()
                .startsWith("terminated");
        assertThat(allocationLog.reportUp(0, 1))
                .as("it may take tasks if it wakes")
                .isFalse();
    }

    @Test
    void anInstanceWhoseAgentHasReportedIsLeftAlone() {
        steps(2);
        assertThat(allocationLog.arrive(0)).isTrue();
        steps(2);
        assertThat(allocationLog.reportUp(0, 1)).isTrue();

        now = now.plus(Units.HOUR);
        steps(1);

        assertThat(folder.resolve("instances/" + allocationLog.tag(0)))
                .content()
                .startsWith("running");
        assertThat(allocationLog.reportUp(0, 1))
                .as("a restarted agent may go on")
                .isTrue();
    }

    @Test
    void anInstanceWhoseLauncherDiedIsNotDoubtedOnceItHasBeenListed() {
        launchAndDie();

        assertThat(Pool.stop(ec2, allocationLog, Pool.Scope.ALL)).isTrue();
        pool.step(NOTHING, now);

        assertThat(allocationLog.open()).isEmpty();
    }

    @Test
    void anInstanceWhoseLauncherDiedIsNotDoubtedOnceItsAgentHasCome() throws IOException {
        launchAndDie();
        assertThat(allocationLog.arrive(0)).isTrue();
        set(allocationLog.tag(0), "terminated Client.InstanceInitiatedShutdown");

        pool.step(NOTHING, now);

        assertThat(allocationLog.open()).isEmpty();
    }

    private void launchAndDie() {
        assertThat(allocationLog.take(0, new Json())).isTrue();
        assertThat(ec2.start(allocationLog.tag(0), 0)).isInstanceOf(Provider.Start.Accepted.class);
    }

    private void steps(int count) {
        for (int step = 0; step < count; step++) {
            now = now.plus(30 * Units.SECOND);
            pool.step(WORK, now);
        }
    }

    private void spoil(String... faults) throws IOException {
        Files.write(folder.resolve("faults"), List.of(faults));
    }

    private void set(String tag, String state) throws IOException {
        Files.writeString(folder.resolve("instances/" + tag), state + "\n");
    }

    private List<String> requests() throws IOException {
        return Files.readAllLines(folder.resolve("requests"));
    }
}
