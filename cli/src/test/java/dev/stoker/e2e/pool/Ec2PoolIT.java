package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Moto;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Pools on moto through the real {@code aws}, with each instance's start-up script run on this machine. */
class Ec2PoolIT extends ProviderContract {
    private static final String POOL = "--shared ./job --pool ec2 " + Moto.OPTIONS;

    private Moto ec2;
    private List<Started> machines = List.of();

    @BeforeEach
    void startMoto() {
        ec2 = ec2 == null ? new Moto(network) : ec2;
        ec2.admit(box);
    }

    @AfterEach
    void terminateAll() {
        if (box != null && ec2 != null) {
            box.processes().forEach(pid -> Processes.signal(pid, Processes.KILL));
            ec2.terminateAll();
        }
    }

    @AfterAll
    void stopMoto() {
        if (ec2 != null) {
            ec2.close();
        }
    }

    @Override
    String preparePool() {
        return "ec2 " + Moto.OPTIONS;
    }

    @Override
    List<String> liveAllocations() {
        return ec2.live("instanceId");
    }

    @Override
    void bootMachines(int count) {
        machines =
                ec2.awaitInstances(count).stream().map(id -> ec2.boot(box, id)).toList();
    }

    /** A shutdown sends TERM to the agent. */
    @Override
    void shutDownMachines() {
        ec2.awaitInstances(0);
        machines.stream()
                .flatMap(machine -> machine.process().descendants())
                .filter(process -> process.info().command().orElse("").endsWith("/java"))
                .forEach(ProcessHandle::destroy);
    }

    @Test
    void spotInstancesAreTaggedAndOnlyThePoolsOwnAreTerminated() {
        String other = ec2.ask(
                        "RunInstances&MinCount=1&MaxCount=1&LaunchTemplate.LaunchTemplateName=gpu&TagSpecification.1.ResourceType=instance"
                                + "&TagSpecification.1.Tag.1.Key=stoker-pool&TagSpecification.1.Tag.1.Value=stoker-0123456789",
                        "instanceId")
                .getFirst();
        Started run = start("run " + POOL + "--spot --max-agents 2 --chunks 3" + GATED);
        List<String> own = ec2.awaitInstances(3).subList(1, 3);
        assertThat(ec2.live("instanceLifecycle")).containsExactly("spot", "spot");
        assertThat(ec2.live("clientToken"))
                .filteredOn(token -> token.startsWith("stoker-"))
                .hasSize(2)
                .isSubsetOf(ec2.live("value"));
        assertThat(ec2.attribute(own.getFirst(), "instanceInitiatedShutdownBehavior"))
                .isEqualTo("terminate");

        box.open("go");
        ec2.boot(box, own.getFirst());

        run.end().succeeds();
        assertThat(awaitPlaces(3)).containsOnly(own.getFirst() + " 0");
        Sandbox.until(() -> assertThat(shutdown(own.getFirst())).exists());
        assertThat(ec2.live("instanceId")).containsExactly(other);
    }

    @Test
    void withThePoolDeadAnInstanceShutsDownWhenIdleOrCutOffOrNeverSetUp() {
        Started run = start("run " + POOL + "--max-agents 3 --linger 1s --cut-off 3s --start-within 1m --chunks 2"
                + " --setup '[ ! -e " + box.work + "/broken ]'" + GATED);
        List<String> ids = ec2.awaitInstances(2);
        run.signal(Processes.KILL);

        box.open("broken");
        ec2.boot(box, ids.getFirst()).end();
        assertThat(shutdown(ids.getFirst())).exists();
        box.shell("rm -r broken i-*").succeeds();

        ids.forEach(id -> ec2.boot(box, id));
        String[] first = box.awaitLines("ran", 2).getFirst().split(" ", -1);
        String busy = ids.get(1 - ids.indexOf(first[1]));
        box.open("go-" + first[0]);
        Sandbox.until(() -> assertThat(shutdown(first[1])).exists());
        assertThat(shutdown(busy)).as("it is in mid-task").doesNotExist();

        box.shell("mv job unmounted").succeeds();
        Sandbox.until(() -> assertThat(shutdown(busy)).exists());
    }

    @Test
    void anInstanceWhoseSetupHangsIsEndedFromBothSides() {
        Started run = start("run " + POOL + "--max-agents 1 --start-within 2s --setup 'sleep 600' -- true");
        String id = ec2.awaitInstances(1).getFirst();

        ec2.boot(box, id);

        Sandbox.until(() -> assertThat(shutdown(id)).exists());
        Sandbox.until(() -> assertThat(ec2.live("instanceId")).doesNotContain(id));
        run.signal(Processes.INT);
        run.end().exits(130);
        assertThat(ec2.live("instanceId")).isEmpty();
    }

    @Test
    void aMissingTemplateIsRefusedBeforeAnythingIsStored() {
        assertThat(stoker("run --shared ./job --pool ec2 --max-agents 1 --launch-template nope -- true")
                        .exits(2)
                        .err())
                .contains("cannot use the launch template nope");
        assertThat(box.work.resolve("job")).doesNotExist();
    }

    @Test
    void aTerminatedInstanceProvesDeathAndItsLossSpendsNoRetry() {
        openQueue();
        stoker("submit" + GATED).succeeds();
        // Another user may not be able to reach the project's own package.
        box.shell("chown nobody pgpass . && cp -a " + Shell.quote(Sandbox.PACKAGE.toString())
                        + " ../package && chmod -R a+rX ../package")
                .succeeds();
        box.environment.merge("PATH", box.root + "/package/bin", (path, first) -> first + ":" + path);
        Started pool = start(
                "pool ec2 " + Moto.OPTIONS + "--run-as nobody --spot --max-agents 1 --linger 1s " + withPassword());
        String lost = ec2.awaitInstances(1).getFirst();
        assertThat(ec2.userData(lost)).doesNotContain("s3cret");
        Started machine = ec2.boot(box, lost);
        box.awaitLines("ran", 1);
        assertThat(box.shell("stat -c %U ran").lines()).containsExactly("nobody");

        machine.signal(Processes.KILL);
        ec2.terminateAll();

        String next = ec2.awaitInstances(1).getFirst();
        box.open("go");
        ec2.boot(box, next);
        stoker("wait 1").succeeds();
        assertThat(stoker("status 1 --json").json().objects("tasks", task -> task.integer("attempts")))
                .containsExactly(2);
        box.awaitLines(next + ".shutdown", 1);
        ec2.awaitInstances(0);
        pool.signal(Processes.TERM);
        pool.end().exits(143);
    }

    @Test
    void anInstanceThatIsCutOffShutsDownInMidTaskAlthoughThePoolIsDead() {
        openQueue();
        stoker("submit" + GATED).succeeds();
        String flags = "pool ec2 " + Moto.OPTIONS + "--max-agents 1 --cut-off 10s " + withPassword();
        Started pool = start(flags);
        String id = ec2.awaitInstances(1).getFirst();
        pool.signal(Processes.KILL);
        Started machine = ec2.boot(box, id);
        box.awaitLines("ran", 1);

        server.stop();
        try {
            assertThat(machine.end().err()).contains("cut off from the queue for 10s");
        } finally {
            server.start("");
        }

        assertThat(box.work.resolve(id + ".shutdown")).exists();
        assertThat(stoker(flags + " --cancel").succeeds().err()).contains("no allocations left");
        assertThat(ec2.live("instanceId")).isEmpty();
        assertThat(statesInQueue()).containsExactly("queued");
    }

    private Path shutdown(String id) {
        return box.work.resolve(id + ".shutdown");
    }
}
