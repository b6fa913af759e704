package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.KubernetesCluster;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Pools on a real control plane of Kubernetes. */
class KubernetesPoolIT extends ProviderContract.WithLogs {
    private KubernetesCluster cluster;

    @BeforeEach
    void startCluster() {
        cluster = cluster == null ? new KubernetesCluster(network) : cluster;
        cluster.admit(box);
    }

    @AfterEach
    void freeTheNode() {
        if (cluster != null) {
            // Otherwise a pool that still runs would make new Jobs.
            cluster.admin("delete rolebinding pool");
            cluster.admin("delete jobs,pods --all --grace-period=1");
        }
    }

    @Override
    String preparePool() {
        return "kubernetes --agent-image lab/train";
    }

    @Override
    void addStranger() {
        cluster.admin("create job other --image=other -- sleep 600");
        cluster.admin("label job other stoker-pool=stoker-0123456789 stoker-allocation=stoker-0123456789-0");
    }

    @Override
    int mostGpus() {
        return 2;
    }

    @Override
    List<String> liveAllocations() {
        return cluster.liveJobs();
    }

    @Test
    void aUsersPodPacksTasksOntoItsGpuAndADrainCostsNoRetry() {
        // As Windows saves it.
        box.write("pod, mine.yaml", """
                \uFEFFapiVersion: v1
                kind: Pod
                metadata: {name: ignored, labels: {team: vision}}
                spec:
                  containers:
                    - name: train
                      image: lab/train
                      command: [sleep, infinity]
                      env: [{name: WORD, value: expanded}]
                """.replace("\n", "\r\n"));
        box.shell("chown -R 4321:4322 ..").succeeds();
        Started run = network.start(
                box,
                "exec setpriv --reuid 4321 --regid 4322 --clear-groups stoker run --shared ./job"
                        + " --pool kubernetes --pod-template 'pod, mine.yaml' -g 0.25 --chunks 4"
                        + " --setup \"export KEPT='\\$(WORD) \\$\\$'\""
                        + " -c 'echo {task} $HOSTNAME {gpu} $(id -u):$(id -g) $WORD $KEPT >>ran; " + Sandbox.gate("go")
                        + "'");
        List<String> first = awaitPlaces(4);
        assertThat(first).containsOnly(first.getFirst());
        assertThat(first.getFirst()).endsWith(" 0 4321:4322 expanded $(WORD) $$");

        cluster.admin("drain node --pod-selector team=vision --delete-emptydir-data");
        awaitMessage(run, "pending (Unschedulable: 0/1 nodes are available: 1 node(s) were unschedulable");
        cluster.admin("uncordon node");
        assertThat(awaitPlaces(8).subList(4, 8)).doesNotContain(first.getFirst());
        box.open("go");
        run.end().succeeds();
        Sandbox.until(() -> assertThat(liveAllocations()).isEmpty());
    }

    @Test
    void aQueuesPodThatIsKilledWithoutWarningCostsNoRetryAndNoObjectHasThePassword() {
        openQueue();
        cluster.admin("create secret generic queue --from-literal=password=" + Postgres.PASSWORD);
        box.write("pod.yaml", """
                apiVersion: v1
                kind: PodTemplate
                template:
                  spec:
                    containers:
                      - env: [{name: PGPASSWORD, valueFrom: {secretKeyRef: {name: queue, key: password}}}]
                """);
        stoker("submit" + GATED).succeeds();
        Started pool = start("pool " + preparePool() + " --pod-template pod.yaml --max-agents 1 --linger 1s");
        box.awaitLines("ran", 1);
        assertThat(cluster.admin("get jobs,pods -o json"))
                .contains("pool-agent", "postgresql:")
                .doesNotContain("s3cret");

        // The pool must go on with the namespace in which it began.
        box.shell("sed -i 's/namespace: lab-/namespace: other-/' kubeconfig").succeeds();
        cluster.admin("annotate pods --all pressure=memory");
        awaitMessage(pool, "Evicted: The node was low on resource: memory.");
        box.awaitLines("ran", 2);
        box.open("go");
        stoker("wait 1").succeeds();
        Sandbox.until(() -> assertThat(cluster.admin("get jobs --no-headers").lines())
                .singleElement()
                .asString()
                .contains("Failed"));
    }

    @Test
    void whatWaitsShowsTheClustersReasonAndWhatIsWrongFailsAtOnce() {
        String command = "run --shared ./job --pool kubernetes --agent-image missing --max-agents 1 ";
        box.write("typo.yaml", "{apiVersion: v1, kind: Pod, spec: {containers: [{}], nodeSelektor: {a: b}}}");
        assertThat(stoker(command + "--pod-template typo.yaml -- true").exits(2).err())
                .contains("unknown field", "nodeSelektor");
        assertThat(stoker(command + "--namespace default -- true").exits(2).err())
                .contains("cannot list resource \"jobs\"");

        cluster.admin("create quota jobs --hard=count/jobs.batch=0");
        cluster.admin("create quota gpus --hard=requests.nvidia.com/gpu=0");
        cluster.admin("wait quota --all --for=jsonpath={.status.used} --timeout=170s");
        Started run = start(command + "-- true");
        awaitMessage(run, "waiting to submit more: ", "exceeded quota: jobs");
        cluster.admin("delete quota jobs");
        awaitMessage(run, "1 pending (exceeded quota: gpus, requested: requests.nvidia.com/gpu=1");
        cluster.admin("delete quota gpus");
        awaitMessage(run, "1 pending (ImagePullBackOff: Back-off pulling image \"missing\")");
        assertThat(stoker("status ./job").out()).contains("Kubernetes Job stoker-", "ImagePullBackOff");
        run.signal(Processes.INT);
        assertThat(run.end().exits(130).err()).containsOnlyOnce("exceeded quota: jobs");
        Sandbox.until(() -> assertThat(cluster.admin("get jobs,pods -o name")).isEmpty());
    }
}
