package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Shell;
import dev.stoker.model.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** moto's imitation of EC2 with a launch template named gpu, for the real {@code aws}. It runs no user data by itself. */
public final class Moto implements AutoCloseable {
    /** The options of a pool that uses it. */
    public static final String OPTIONS = "--launch-template gpu ";

    private static final String ADDRESS = "127.0.0.1:15000";
    private static final String SHUTDOWN = "shutdown -h now";

    private final Namespace network;
    private final Sandbox server;
    private final String programs = Namespace.folderOf("moto_server") + ":" + Namespace.folderOf("aws");

    public Moto(Namespace network) {
        this.network = network;
        server = new Sandbox();
        network.adopt(server);
        admit(server);
        network.start(server, "exec moto_server -H 127.0.0.1 -p 15000");
        network.awaitPort(ADDRESS);
        ask(
                "CreateLaunchTemplate&LaunchTemplateName=gpu&LaunchTemplateData.ImageId=ami-12c6146b"
                        + "&LaunchTemplateData.InstanceType=g5.xlarge",
                "launchTemplateId");
    }

    public void admit(Sandbox box) {
        box.environment.merge("PATH", programs, (path, last) -> path + ":" + last);
        box.environment.putAll(Map.of(
                "AWS_ENDPOINT_URL", "http://" + ADDRESS,
                "AWS_ACCESS_KEY_ID", "testing",
                "AWS_SECRET_ACCESS_KEY", "testing",
                "AWS_DEFAULT_REGION", "us-east-1",
                "AWS_EC2_METADATA_DISABLED", "true"));
    }

    /** The values of an XML element in the answer to a request. It skips {@code aws}, which takes a second to start. */
    public List<String> ask(String action, String element) {
        String answer = network.shell(
                        server,
                        Shell.join(List.of(
                                "curl",
                                "-sS",
                                "--fail-with-body",
                                "http://" + ADDRESS,
                                "-H",
                                "Authorization: AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/ec2/aws4_request",
                                "-d",
                                "Version=2016-11-15&Action=" + action)))
                .succeeds()
                .out();
        return Pattern.compile("<" + element + ">([^<]+)<")
                .matcher(answer)
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    /** An element of each instance that is not terminated, oldest first. */
    public List<String> live(String element) {
        return ask(
                "DescribeInstances&Filter.1.Name=instance-state-name&Filter.1.Value.1=pending&Filter.1.Value.2=running",
                element);
    }

    public String attribute(String id, String name) {
        return ask("DescribeInstanceAttribute&Attribute=" + name + "&InstanceId=" + id, "value")
                .getFirst();
    }

    public List<String> awaitInstances(int count) {
        List<String> ids = new ArrayList<>();
        Sandbox.until(() -> {
            ids.clear();
            ids.addAll(live("instanceId"));
            assertThat(ids).hasSize(count);
        });
        return ids;
    }

    public String userData(String id) {
        return Text.decode(Base64.getDecoder().decode(attribute(id, "userData")));
    }

    /** Runs an instance's start-up script as a machine with one GPU. In place of shutting down, it writes ID.shutdown. */
    public Started boot(Sandbox box, String id) {
        String script = userData(id);
        assertThat(script).containsOnlyOnce("shutdown").contains(SHUTDOWN).doesNotContain("169.254", "curl", "wget");
        Path file = box.write(id + ".sh", script.replace(SHUTDOWN, "date >" + box.work + "/" + id + ".shutdown"));
        return network.boot(
                box,
                "echo " + id + " >/proc/sys/kernel/hostname; mkdir -m 777 " + id + "; cd /; env -i PATH=/usr/bin:/bin"
                        + " CUDA_VISIBLE_DEVICES=0 STOKER_HOME=%1$s/home STOKER_BOARD=%1$s/board bash %2$s & wait"
                                .formatted(box.work.resolve(id), file));
    }

    public void terminateAll() {
        live("instanceId").forEach(id -> ask("TerminateInstances&InstanceId.1=" + id, "instanceId"));
    }

    @Override
    public void close() {
        server.close();
    }
}
