package dev.stoker.pool.provider;

import static dev.stoker.pool.kubernetes.Fields.part;
import static dev.stoker.pool.kubernetes.Fields.text;

import dev.stoker.json.Json;
import dev.stoker.model.StorageException;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.kubernetes.Fields;
import dev.stoker.pool.kubernetes.KubernetesJob;
import dev.stoker.pool.kubernetes.PodTemplate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A Job for each agent, through the user's own {@code kubectl}. It finds Jobs by the pool's label, and never by name. */
final class Kubernetes implements Provider {
    private static final String POOL_LABEL = "stoker-pool";
    private static final String TAG_LABEL = "stoker-allocation";

    private static final Pattern PASSING = Pattern.compile(
            "exceeded quota|status unknown for quota|\\(TooManyRequests\\)|connection to the server .* was refused");
    private static final Pattern REFUSED = Pattern.compile(
            "\\((Forbidden|Invalid|BadRequest|NotFound|Unauthorized|RequestEntityTooLarge)\\)| is invalid|denied the request|error validating data");

    /** The names of a file and an object, which would make every repeat of a message a new one. */
    private static final Pattern NAMES = Pattern.compile(
            "error when creating \"[^\"]*\": |(Error creating: )?(pods|jobs\\.batch) \"[^\"]*\" is forbidden: ");

    private final Kubectl kubectl;
    private final PodTemplate template;
    private final AllocationLog allocationLog;
    private final Consumer<String> notices;
    private final Launch launch;
    private final Set<String> stopped = new HashSet<>();
    private final Set<String> told = new HashSet<>();
    private final Set<String> seenToEnd = new HashSet<>();
    private Map<String, KubernetesJob> known = Map.of();

    Kubernetes(Kubectl kubectl, PodTemplate template, ProviderConfig.Context context, Launch launch) {
        this.kubectl = kubectl;
        this.template = template;
        this.launch = launch;
        allocationLog = context.allocationLog();
        notices = context.notices();
    }

    @Override
    public void check() {
        try {
            list();
        } catch (StorageException e) {
            throw new UsageException("kubectl cannot list Jobs and pods: " + e.getMessage(), e);
        }
    }

    @Override
    public void rehearse() {
        int unused = 999_999_999;
        if (create(allocationLog.tag(unused), unused, "server") instanceof Start.Refused refused) {
            throw new UsageException(refused.why());
        }
    }

    @Override
    public Start start(String tag, int number) {
        return create(tag, number, "none");
    }

    @Override
    public List<Allocation> list() {
        try {
            Map<String, KubernetesJob> jobs = new TreeMap<>(Comparator.comparingInt(allocationLog::number));
            Fields.list(kubectl.ask("get", "jobs.batch,pods", selector(), "--output=json"), "items").stream()
                    .collect(Collectors.groupingBy(each -> text(part(each, "metadata", "labels"), TAG_LABEL)))
                    .forEach((tag, objects) -> {
                        if (allocationLog.isOwn(tag)) {
                            jobs.put(tag, KubernetesJob.of(tag, objects, template.containerName()));
                        }
                    });
            Map<String, String> refusals =
                    jobs.values().stream().anyMatch(job -> job.pod().isEmpty() && !job.hasEnded())
                            ? refusals()
                            : Map.of();
            List<Allocation> allocations = new ArrayList<>();
            for (KubernetesJob job : jobs.values()) {
                job.allocation(refusals.getOrDefault(job.uid(), "")).ifPresent(allocations::add);
                if (job.hasEnded()
                        && job.pod().filter(KubernetesJob.Pod::wasSeenToEnd).isPresent()) {
                    seenToEnd.add(job.tag());
                }
            }
            known = jobs;
            return allocations;
        } catch (Json.MalformedException e) {
            throw new StorageException("kubectl's list of Jobs and pods is not as expected: " + e.getMessage(), e);
        }
    }

    /** A pod may be running before its status says so, so only a withdrawn allocation counts as pending. */
    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        if (onlyIfPending && !allocationLog.isWithdrawn(allocationLog.number(tag))) {
            return true;
        }
        stopped.add(tag);
        return delete(tag);
    }

    /**
     * Tells of evictions, and deletes the Jobs whose end the pool has recorded. They count towards a quota, and a
     * container that the cluster has added would keep the pod and its GPUs. A failed one stays a while for its log.
     */
    @Override
    public void tidy() {
        told.retainAll(known.keySet());
        Set<Integer> open = Set.copyOf(allocationLog.open());
        for (KubernetesJob job : known.values()) {
            if (open.contains(allocationLog.number(job.tag()))) {
                job.pod()
                        .filter(pod -> (pod.hasEnded() || pod.isDeleted())
                                && !pod.mishap().isEmpty()
                                && told.add(job.tag()))
                        .ifPresent(
                                pod -> notices.accept("Kubernetes ends the pod " + pod.name() + ": " + pod.mishap()));
            } else if (job.job().isPresent() && job.hasEnded() && !job.hasFailedPod()) {
                delete(job.tag());
            }
        }
    }

    /** A suspended Job loses its pod, and gets another when it is resumed. */
    @Override
    public boolean mayRunSeveralAgents() {
        return true;
    }

    @Override
    public boolean wasTakenAway(String tag) {
        return !stopped.contains(tag)
                && find(tag).map(KubernetesJob::wasTakenAway).orElse(true);
    }

    /** Tasks end with their container. A pod is removed only after that, unless by force or together with its node. */
    @Override
    public boolean provesDeath(String tag, boolean silent) {
        return silent || seenToEnd.contains(tag);
    }

    @Override
    public String log(String tag) {
        return find(tag)
                .flatMap(KubernetesJob::pod)
                .map(pod -> {
                    Captured result = kubectl.run(
                            "logs",
                            pod.name(),
                            "--container=" + pod.container(),
                            "--tail=100",
                            "--limit-bytes=1000000");
                    return (result.succeeded() ? result.text().stripTrailing() + "\n" : "") + pod.mishap();
                })
                .orElse("");
    }

    private Start create(String tag, int number, String dryRun) {
        Json job = template.job(
                tag,
                Map.of(POOL_LABEL, allocationLog.pool(), TAG_LABEL, tag),
                launch.line(number),
                launch.startup().gpus());
        Path file = null;
        Captured result;
        try {
            file = Files.createTempFile("stoker-job-", ".json");
            Files.writeString(file, job.toString());
            result = kubectl.run("create", "--filename=" + file, "--dry-run=" + dryRun);
        } catch (IOException e) {
            return new Start.Later("cannot write a temporary file for kubectl: " + Errno.words(e));
        } finally {
            if (file != null) {
                Disk.discard(file);
            }
        }
        if (result.succeeded()) {
            return new Start.Accepted();
        }
        String why = NAMES.matcher(Kubectl.complaint(result))
                .replaceAll("")
                .replace(tag, allocationLog.pool())
                .replace(file.toString(), "Job");
        if (PASSING.matcher(why).find()) {
            return new Start.Later(why);
        }
        return REFUSED.matcher(why).find()
                ? new Start.Refused("Kubernetes refuses the agent's Job: " + why)
                : new Start.Unknown(why);
    }

    /** Why Jobs were refused a pod, as for a quota, by their uid. Only events tell that. */
    private Map<String, String> refusals() {
        Map<String, String> refusals = new HashMap<>();
        try {
            Json events = kubectl.ask(
                    "get", "events", "--field-selector=involvedObject.kind=Job,reason=FailedCreate", "--output=json");
            Fields.list(events, "items").stream()
                    .sorted(Comparator.comparing(event -> text(event, "lastTimestamp")))
                    .forEach(event -> refusals.put(
                            text(part(event, "involvedObject"), "uid"),
                            Fields.oneLine(NAMES.matcher(text(event, "message")).replaceAll(""))));
        } catch (StorageException e) {
            // The user may have no right to read them, and the Job waits either way.
        }
        return refusals;
    }

    private boolean delete(String tag) {
        return kubectl.run(
                        "delete",
                        "jobs.batch",
                        selector() + "," + TAG_LABEL + "=" + tag,
                        "--cascade=background",
                        "--wait=false")
                .succeeded();
    }

    private Optional<KubernetesJob> find(String tag) {
        return Optional.ofNullable(known.get(tag));
    }

    private String selector() {
        return "--selector=" + POOL_LABEL + "=" + allocationLog.pool();
    }
}
