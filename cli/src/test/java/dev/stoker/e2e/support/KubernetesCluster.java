package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Shell;
import java.util.List;

/** A real control plane of Kubernetes, and a stand-in for one node with two GPUs. See testing/kubernetes-up.sh. */
public final class KubernetesCluster {
    private final Namespace network;
    private final Sandbox node;
    private final String programs;
    private int tenants;

    /** It ends with the network. */
    public KubernetesCluster(Namespace network) {
        this.network = network;
        programs = Namespace.folderOf("kube-apiserver");
        node = new Sandbox();
        network.adopt(node);
        node.environment.merge("PATH", programs, (path, first) -> first + ":" + path);
        Started cluster =
                network.boot(node, "exec " + Shell.quote(Sandbox.PROJECT + "/testing/kubernetes-up.sh") + " .");
        Sandbox.until(() -> assertThat(
                        cluster.out().equals("ready\n") || !cluster.process().isAlive())
                .isTrue());
        assertThat(cluster.out()).as(cluster.err()).isEqualTo("ready\n");
    }

    /** Gives a sandbox kubectl, and a new namespace as its default, in which it has only the rights that the manual lists. */
    public void admit(Sandbox box) {
        tenants++;
        admin("""
                create -f - <<END
                {apiVersion: v1, kind: Namespace, metadata: {name: lab-%d}}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: Role
                metadata: {name: pool}
                rules:
                - {apiGroups: [batch], resources: [jobs], verbs: [create, list, delete]}
                - {apiGroups: [""], resources: [pods, events], verbs: [list]}
                - {apiGroups: [""], resources: [pods, pods/log], verbs: [get]}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: RoleBinding
                metadata: {name: pool}
                roleRef: {kind: Role, name: pool}
                subjects: [{kind: User, name: user}]
                END""".formatted(tenants));
        String config = Sandbox.read(node.work.resolve("user.conf"))
                .replace("user: user}", "user: user, namespace: lab-" + tenants + "}");
        box.environment.put("KUBECONFIG", box.write("kubeconfig", config).toString());
        box.environment.merge("PATH", programs, (path, first) -> first + ":" + path);
    }

    /** Runs kubectl with all rights in the latest namespace. {@code words} are shell words. */
    public String admin(String words) {
        return network.shell(node, "kubectl --kubeconfig admin.conf -n lab-" + tenants + " " + words)
                .succeeds()
                .out();
    }

    /** The names of the Jobs that have not ended, and of the Jobs whose pods still run. */
    public List<String> liveJobs() {
        return admin(
                        "get jobs,pods --no-headers -o 'custom-columns=:.metadata.labels.job-name,:.metadata.name,:.kind,:.status.phase,:.status.failed,:.status.succeeded'")
                .lines()
                .map(line -> line.split("\\s+", 3))
                .filter(words -> words[2].matches("Job(\\s+<none>){3}|Pod\\s+(Pending|Running) .*"))
                .map(words -> words[2].startsWith("Job") ? words[1] : words[0])
                .distinct()
                .toList();
    }
}
