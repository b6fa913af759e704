package dev.stoker.pool.kubernetes;

import static dev.stoker.pool.kubernetes.Fields.list;
import static dev.stoker.pool.kubernetes.Fields.part;
import static dev.stoker.pool.kubernetes.Fields.text;

import dev.stoker.json.Json;
import dev.stoker.pool.Provider.Allocation;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a listing says of one allocation. A Job has no pod until one is admitted, and a pod outlives its deleted Job for
 * the grace period.
 */
public record KubernetesJob(String tag, Optional<Json> job, Optional<Pod> pod) {
    /** A cluster may add containers to a pod, so {@code container} names the one that runs the agent. */
    public record Pod(Json object, String container) {
        public String name() {
            return object.object("metadata").string("name");
        }

        public boolean isDeleted() {
            return object.object("metadata").has("deletionTimestamp");
        }

        public boolean hasEnded() {
            return phase().matches("Succeeded|Failed") || state().has("terminated");
        }

        /** Whether its node saw the agent's container end. The cluster also fails a pod whose node it has merely lost. */
        public boolean wasSeenToEnd() {
            return state().has("terminated")
                    && !text(part(state(), "terminated"), "reason").equals("ContainerStatusUnknown");
        }

        /** The cluster's own reason for ending it: a drain, a preemption, or a node that is lost or short of memory. */
        public Optional<Json> disruption() {
            return condition(status(), "DisruptionTarget", "True");
        }

        /** Why it ends, if not by the agent's own exit. */
        public String mishap() {
            Json exit = part(state(), "terminated");
            return Stream.of(
                            words(status()),
                            disruption().map(KubernetesJob::words).orElse(""),
                            words(exit))
                    .filter(words -> !words.matches("|Completed|Error"))
                    .findFirst()
                    .orElse("");
        }

        private String phase() {
            return text(status(), "phase");
        }

        private String reasonToWait() {
            Stream<Json> containers = Stream.of("initContainerStatuses", "containerStatuses")
                    .flatMap(key -> list(status(), key).stream())
                    .map(each -> part(each, "state", "waiting"));
            return Stream.concat(condition(status(), "PodScheduled", "False").stream(), containers)
                    .map(KubernetesJob::words)
                    .filter(words -> !words.isEmpty())
                    .findFirst()
                    .orElse("");
        }

        private Json status() {
            return part(object, "status");
        }

        private Json state() {
            return list(status(), "containerStatuses").stream()
                    .filter(each -> text(each, "name").equals(container))
                    .map(each -> part(each, "state"))
                    .findFirst()
                    .orElseGet(Json::new);
        }
    }

    /** From the objects that have the tag. A Job that was suspended and resumed can have an ended pod beside its new one. */
    public static KubernetesJob of(String tag, List<Json> objects, String container) {
        return new KubernetesJob(
                tag,
                objects.stream()
                        .filter(each -> text(each, "kind").equals("Job"))
                        .findFirst(),
                objects.stream()
                        .filter(each -> text(each, "kind").equals("Pod"))
                        .map(each -> new Pod(each, container))
                        .min(Comparator.comparing(Pod::hasEnded).thenComparing(Pod::isDeleted)));
    }

    /** Empty if the Job is deleted. */
    public String uid() {
        return job.map(found -> text(part(found, "metadata"), "uid")).orElse("");
    }

    /** After a pod is deleted, the Job says whether another will come. */
    public boolean hasEnded() {
        if (pod.isPresent() && !(pod.get().hasEnded() && pod.get().isDeleted())) {
            return pod.get().hasEnded();
        }
        return job.map(found -> part(found, "status"))
                .map(status -> Stream.of("failed", "succeeded")
                                .anyMatch(count -> status.has(count) && status.number(count) > 0)
                        || condition(status, "Failed", "True").isPresent())
                .orElse(true);
    }

    /** Nothing if it has ended. {@code refusal} says why the Job was given no pod. */
    public Optional<Allocation> allocation(String refusal) {
        if (hasEnded()) {
            return Optional.empty();
        }
        return pod.filter(found -> !found.hasEnded())
                .map(this::allocation)
                .or(() -> job.map(
                        found -> pending(part(found, "spec").flag("suspend") ? "the Job is suspended" : refusal)));
    }

    /** Whether the pod was evicted or deleted. */
    public boolean wasTakenAway() {
        return pod.map(found -> found.isDeleted() || found.disruption().isPresent())
                .orElse(true);
    }

    /** Whether the Job is worth keeping after its end: it has failed, and nothing of it runs any more. */
    public boolean hasFailedPod() {
        return pod.filter(found -> found.phase().equals("Failed")).isPresent();
    }

    private Allocation allocation(Pod found) {
        if (found.isDeleted()) {
            // Such a pod stays until its node answers again, or is removed.
            boolean nodeLost = found.disruption()
                    .filter(why -> text(why, "reason").equals("DeletionByTaintManager"))
                    .isPresent();
            return new Allocation(tag, tag, false, nodeLost ? Allocation.UNREACHABLE : "terminating", found.mishap());
        }
        return found.phase().equals("Pending") && !found.state().has("running")
                ? pending(found.reasonToWait())
                : new Allocation(tag, tag, false, "running", "");
    }

    private Allocation pending(String reason) {
        return new Allocation(tag, tag, true, "pending", reason);
    }

    private static Optional<Json> condition(Json status, String type, String value) {
        return list(status, "conditions").stream()
                .filter(each ->
                        text(each, "type").equals(type) && text(each, "status").equals(value))
                .findFirst();
    }

    private static String words(Json cause) {
        String reason = text(cause, "reason");
        String message = text(cause, "message");
        return Fields.oneLine(reason + (reason.isEmpty() || message.isEmpty() ? "" : ": ") + message);
    }
}
