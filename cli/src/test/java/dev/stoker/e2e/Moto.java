package dev.stoker.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** moto's imitation of EC2 with a launch template named gpu, for the real {@code aws}. It runs no user data by itself. */
final class Moto implements AutoCloseable {
    /** The options of a pool that uses it. */
    static final String OPTIONS = "--launch-template gpu ";

    private static final String ADDRESS = "127.0.0.1:15000";
    private static final String SHUTDOWN = "shutdown -h now";

    private final Namespace network;
    private final Sandbox server;
    private final String programs = Namespace.folderOf("moto_server") + ":" + Namespace.folderOf("aws");

    Moto(Namespace network) {
        this.network = network;
        server = new Sandbox();
        network.adopt(server);
        admit(server);
        network.start(server, "exec moto_server -H 127.0.0.1 -p 15000");
        network.awaitPort(ADDRESS);
        aws("create-launch-template --launch-template-name gpu"
                + " --launch-template-data ImageId=ami-12c6146b,InstanceType=g5.xlarge");
    }

    void admit(Sandbox box) {
        box.environment.merge("PATH", programs, (path, last) -> path + ":" + last);
        box.environment.putAll(Map.of(
                "AWS_ENDPOINT_URL", "http://" + ADDRESS,
                "AWS_ACCESS_KEY_ID", "testing",
                "AWS_SECRET_ACCESS_KEY", "testing",
                "AWS_DEFAULT_REGION", "us-east-1",
                "AWS_EC2_METADATA_DISABLED", "true"));
    }

    /** The words that {@code aws ec2} prints. */
    List<String> aws(String arguments) {
        return Stream.of(network.shell(server, "aws ec2 --output text " + arguments)
                        .succeeds()
                        .out()
                        .split("\\s+", -1))
                .filter(word -> !word.isEmpty())
                .toList();
    }

    /** A field of each instance that is not terminated, oldest first. */
    List<String> live(String field) {
        return aws("describe-instances --filters Name=instance-state-name,Values=pending,running,stopped"
                + " --query 'Reservations[].Instances[]." + field + "'");
    }

    List<String> awaitInstances(int count) {
        List<String> ids = new ArrayList<>();
        Sandbox.until(() -> {
            ids.clear();
            ids.addAll(live("InstanceId"));
            assertThat(ids).hasSize(count);
        });
        return ids;
    }

    String userData(String id) {
        return Text.decode(Base64.getDecoder()
                .decode(aws("describe-instance-attribute --attribute userData --query UserData.Value --instance-id "
                                + id)
                        .getFirst()));
    }

    /** Runs an instance's start-up script as a machine with one GPU. In place of shutting down, it writes ID.shutdown. */
    Started boot(Sandbox box, String id) {
        String script = userData(id);
        assertThat(script).containsOnlyOnce("shutdown").contains(SHUTDOWN).doesNotContain("169.254", "curl", "wget");
        Path file = box.write(id + ".sh", script.replace(SHUTDOWN, "date >" + box.work + "/" + id + ".shutdown"));
        return network.boot(
                box,
                "echo " + id + " >/proc/sys/kernel/hostname; mkdir -m 777 " + id + "; cd /; env -i PATH=/usr/bin:/bin"
                        + " CUDA_VISIBLE_DEVICES=0 STOKER_HOME=%1$s/home STOKER_BOARD=%1$s/board bash %2$s & wait"
                                .formatted(box.work.resolve(id), file));
    }

    void terminateAll() {
        List<String> ids = live("InstanceId");
        if (!ids.isEmpty()) {
            aws("terminate-instances --instance-ids " + String.join(" ", ids));
        }
    }

    @Override
    public void close() {
        server.close();
    }
}
