package dev.stoker.service.submit;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.os.Handover;
import dev.stoker.os.Machine;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.queue.Queue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Keeps a submission that was handed to the agent from being stored twice. A receipt names the command's process, which
 * stays the same when its launcher gives up on the agent and becomes a JVM. Use it in the transaction that stores the job.
 */
final class Receipts {
    private static final String SETTING = "receipts";
    private static final int VERSION = 1;

    /** The launcher sets this when it has asked the agent in vain. */
    static final String ASKED_AGENT = "stoker.asked.agent";

    private Receipts() {}

    /** As {@link #find}, in a transaction of its own. That waits for one that the agent may still have open. */
    static Optional<Job> stored(Workspace workspace) {
        if (!hasAskedAgent() || workspace.isLab()) {
            return Optional.empty();
        }
        Queue queue = workspace.queue();
        return queue.request(() -> find(queue).flatMap(queue.jobs()::find));
    }

    /** The job that the agent has stored for this very process. */
    static Optional<Long> find(Queue queue) {
        if (!hasAskedAgent()) {
            return Optional.empty();
        }
        long started =
                Processes.stat(Self.pid()).map(Processes.Stat::startTicks).orElse(0L);
        List<Json> receipts = read(queue);
        Optional<Long> job = receipts.stream()
                .filter(receipt -> isLocal(receipt)
                        && receipt.integer("pid") == Self.pid()
                        && receipt.number("started") == started)
                .map(receipt -> receipt.number("job"))
                .findFirst();
        // The agent may have died before the job reached the disk, and only a connection that has written syncs.
        job.ifPresent(_ -> write(queue, receipts));
        return job;
    }

    /** In the agent: notes the job, or undoes it if the command no longer waits. */
    static void issue(Queue queue, long job) {
        Handover command = Handover.current().orElse(null);
        if (command == null) {
            return;
        }
        Handover.declineIf(() -> !command.waiting().getAsBoolean());
        List<Json> receipts = new ArrayList<>(read(queue));
        receipts.removeIf(Receipts::isSpent);
        receipts.add(new Json()
                .put("boot", Machine.boot())
                .put("namespace", namespace())
                .put("pid", command.pid())
                .put("started", command.startTicks())
                .put("job", job));
        write(queue, receipts);
    }

    private static boolean hasAskedAgent() {
        return !Handover.isActive() && Boolean.getBoolean(ASKED_AGENT);
    }

    private static boolean isSpent(Json receipt) {
        return !receipt.string("boot").equals(Machine.boot())
                || (isLocal(receipt) && !Processes.isAlive(receipt.integer("pid"), receipt.number("started")));
    }

    private static boolean isLocal(Json receipt) {
        return receipt.string("boot").equals(Machine.boot())
                && receipt.string("namespace").equals(namespace());
    }

    private static String namespace() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
        } catch (IOException e) {
            return "";
        }
    }

    private static List<Json> read(Queue queue) {
        Json stored = queue.setting(SETTING).orElse(null);
        if (stored == null) {
            return List.of();
        }
        if (stored.integer("version") != VERSION) {
            throw new StokerException("a newer Stoker has used this queue; upgrade, or run `stoker agent stop`");
        }
        return stored.objects("receipts", receipt -> receipt);
    }

    private static void write(Queue queue, List<Json> receipts) {
        queue.set(SETTING, new Json().put("version", VERSION).put("receipts", receipts));
    }
}
