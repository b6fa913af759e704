package dev.stoker.pool.kubernetes;

import static dev.stoker.pool.kubernetes.Fields.list;
import static dev.stoker.pool.kubernetes.Fields.part;
import static dev.stoker.pool.kubernetes.Fields.text;

import dev.stoker.json.Json;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The pod in which an agent runs, from which each allocation's Job is made.
 *
 * @param pod its {@code metadata} and its {@code spec}, which has one container; never changed
 */
public record PodTemplate(Json pod) {
    private static final String USUAL_GPU = "nvidia.com/gpu";
    private static final Pattern GPU = Pattern.compile("[^/]+/(gpu|gpu\\.shared|mig-.+)");
    private static final Pattern CPUS = Pattern.compile("(\\d{1,7}(?:\\.\\d+)?)(m?)");
    private static final Pattern PASSWORD_IN_URL =
            Pattern.compile("postgres(ql)?://([^/@\\s:]*:[^$@\\s][^@\\s]*@|\\S*[?&]password=[^$])");
    private static final Pattern PASSWORD_IN_LINE = Pattern.compile("PASSWORD=[\"']?[^$`\"'\\s]");
    private static final String USE_A_SECRET = "; keep it in a Secret, which the pod template names in a secretKeyRef";
    private static final String SHARED_MEMORY = "/dev/shm";

    /** Kubernetes's own 30 s would leave a task's grace no time. */
    private static final int GRACE_SECONDS = 120;

    /** How long an ended Job stays, so that its log can be read. */
    private static final long KEPT = 10 * Units.MINUTE;

    /**
     * A container's first process ignores TERM unless it has a trap, so a pod evicted during --setup would go on to take
     * tasks. And a user that the image does not know has no home, where the agent keeps its state.
     */
    private static final String PRELUDE =
            "trap 'exit 143' TERM; [[ -w ${HOME-} ]] || { HOME=$(mktemp -d) && export HOME; } || exit; ";

    public static PodTemplate plain() {
        return new PodTemplate(new Json().put("spec", new Json().put("containers", List.of(new Json()))));
    }

    /** From a Pod or a PodTemplate as the user wrote it. */
    public static PodTemplate of(Json object) {
        Json pod = switch (text(object, "kind")) {
            case "Pod" -> object;
            case "PodTemplate" -> part(object, "template");
            default ->
                throw new UsageException(
                        "its kind must be Pod or PodTemplate, not " + Fields.oneLine(text(object, "kind")));
        };
        List<Json> containers = list(part(pod, "spec"), "containers");
        if (containers.size() != 1) {
            throw new UsageException("it must have one container, for the agent, and has " + containers.size()
                    + (containers.isEmpty() ? "" : "; make the others initContainers with restartPolicy: Always"));
        }
        Stream.concat(containers.stream(), list(pod.object("spec"), "initContainers").stream())
                .flatMap(container -> list(container, "env").stream())
                .forEach(PodTemplate::refusePassword);
        // A pod that was saved from a cluster also has a name, an owner and the like, which no other pod can share.
        Json metadata = new Json()
                .put("labels", part(pod, "metadata", "labels"))
                .put("annotations", part(pod, "metadata", "annotations"));
        PodTemplate template =
                new PodTemplate(new Json().put("metadata", metadata).put("spec", pod.object("spec")));
        // Whatever has the wrong shape is to fail now, and not when the first agent is needed.
        template.job("", Map.of(), "", template.gpus().orElse(0));
        return template;
    }

    /** Everyone who may read a namespace's Jobs can read their command. */
    public static void refusePasswordIn(String setup) {
        if (PASSWORD_IN_LINE.matcher(setup).find()
                || PASSWORD_IN_URL.matcher(setup).find()) {
            throw new UsageException("--setup holds a password, which would be written into each Job" + USE_A_SECRET);
        }
    }

    public String containerName() {
        return container(pod).has("name") ? container(pod).string("name") : "agent";
    }

    public String image() {
        return text(container(pod), "image");
    }

    /** The GPUs that the container's limits name. */
    public OptionalInt gpus() {
        return gpuResource().stream()
                .mapToInt(name -> {
                    String count = quantity("limits", name);
                    if (!count.matches("\\d{1,4}")) {
                        throw new UsageException("Kubernetes gives out whole GPUs, so " + name + " cannot be "
                                + Fields.oneLine(count) + "; tasks share one with -g 0.5");
                    }
                    return Integer.parseInt(count);
                })
                .findFirst();
    }

    /** The CPUs that the container requests, rounded up. Kubernetes takes a limit without a request for both. */
    public OptionalInt cpus() {
        String requested = quantity("requests", "cpu");
        Matcher cpus = CPUS.matcher(requested.isEmpty() ? quantity("limits", "cpu") : requested);
        return cpus.matches()
                ? OptionalInt.of(Math.max(1, (int) Math.ceil(
                        Double.parseDouble(cpus.group(1)) / (cpus.group(2).isEmpty() ? 1 : 1000))))
                : OptionalInt.empty();
    }

    public PodTemplate withImage(String image) {
        return changed(copy -> container(copy).put("image", image));
    }

    public PodTemplate withCpus(int cpus) {
        return changed(copy -> made(container(copy), "resources", "requests").put("cpu", cpus));
    }

    /** The template's own choices win. */
    public PodTemplate runningAs(long user, long group) {
        return changed(copy -> {
            Json security = made(copy, "spec", "securityContext");
            putIfAbsent(security, "runAsUser", user);
            putIfAbsent(security, "runAsGroup", group);
        });
    }

    /** A Job whose one pod runs a bash line once. The pool decides whether another follows, and not Kubernetes. */
    public Json job(String name, Map<String, String> labels, String line, int gpus) {
        Json agent = changed(copy -> {
                    labels.forEach(made(copy, "metadata", "labels")::put);
                    Json spec = copy.object("spec").put("restartPolicy", "Never");
                    putIfAbsent(spec, "terminationGracePeriodSeconds", GRACE_SECONDS);
                    // A Service named stoker would set STOKER_PORT.
                    putIfAbsent(spec, "enableServiceLinks", false);
                    Json container = container(copy);
                    container.put("name", containerName());
                    // Kubernetes would expand $(NAME), and read $$ as $.
                    container.put("command", List.of("bash", "-c", (PRELUDE + line).replace("$", "$$")));
                    container.keys().remove("args");
                    askForGpus(container, gpus);
                    enlargeSharedMemory(spec, container);
                })
                .pod;
        return new Json()
                .put("apiVersion", "batch/v1")
                .put("kind", "Job")
                // A queueing controller such as Kueue reads the Job's labels.
                .put("metadata", new Json().put("name", name).put("labels", part(agent, "metadata", "labels")))
                .put(
                        "spec",
                        new Json()
                                .put("backoffLimit", 0)
                                .put("ttlSecondsAfterFinished", KEPT / Units.SECOND)
                                .put("template", agent));
    }

    private void askForGpus(Json container, int gpus) {
        String resource = gpuResource().orElse(USUAL_GPU);
        // Kubernetes copies the limit, and refuses a request that differs.
        part(container, "resources", "requests").keys().remove(resource);
        if (gpus > 0) {
            made(container, "resources", "limits").put(resource, gpus);
        } else {
            part(container, "resources", "limits").keys().remove(resource);
            // CUDA's images ask for all of a node's GPUs, and get them unless the pod was given some.
            append(
                    container,
                    "env",
                    new Json().put("name", "NVIDIA_VISIBLE_DEVICES").put("value", "void"));
        }
    }

    /** A container's usual 64 MiB are too few for PyTorch's data loaders. */
    private static void enlargeSharedMemory(Json spec, Json container) {
        if (!spec.flag("hostIPC")
                && list(container, "volumeMounts").stream()
                        .noneMatch(mount -> text(mount, "mountPath").matches(SHARED_MEMORY + "/?"))) {
            append(spec, "volumes", new Json().put("name", "stoker-shm").put("emptyDir", Map.of("medium", "Memory")));
            append(
                    container,
                    "volumeMounts",
                    new Json().put("name", "stoker-shm").put("mountPath", SHARED_MEMORY));
        }
    }

    private static void refusePassword(Json variable) {
        String name = text(variable, "name");
        String value = variable.has("value") ? String.valueOf(variable.get("value")) : "";
        if ((name.endsWith("PASSWORD") && !value.isEmpty() && !value.startsWith("$("))
                || PASSWORD_IN_URL.matcher(value).find()) {
            throw new UsageException("its variable " + Fields.oneLine(name) + " holds a password" + USE_A_SECRET);
        }
    }

    private Optional<String> gpuResource() {
        return part(container(pod), "resources", "limits").keys().stream()
                .filter(GPU.asMatchPredicate())
                .findFirst();
    }

    private String quantity(String bound, String resource) {
        Json amounts = part(container(pod), "resources", bound);
        return amounts.has(resource) ? Json.forUsers(amounts.get(resource)).replace("\"", "") : "";
    }

    private PodTemplate changed(Consumer<Json> change) {
        Json copy = Json.parse(pod.toString());
        change.accept(copy);
        return new PodTemplate(copy);
    }

    private static Json container(Json pod) {
        return list(pod.object("spec"), "containers").getFirst();
    }

    /** The object under these keys, which is added if it is not there. */
    private static Json made(Json object, String... keys) {
        Json part = object;
        for (String key : keys) {
            putIfAbsent(part, key, new Json());
            part = part.object(key);
        }
        return part;
    }

    private static void putIfAbsent(Json object, String key, Object value) {
        if (!object.has(key)) {
            object.put(key, value);
        }
    }

    private static void append(Json object, String key, Json element) {
        object.put(
                key,
                Stream.concat(list(object, key).stream(), Stream.of(element)).toList());
    }
}
