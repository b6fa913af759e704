package dev.stoker.pool.provider;

import static dev.stoker.pool.kubernetes.Fields.list;
import static dev.stoker.pool.kubernetes.Fields.part;
import static dev.stoker.pool.kubernetes.Fields.text;

import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.os.Captured;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import dev.stoker.pool.kubernetes.PodTemplate;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The configuration of {@link Kubernetes}. It asks kubectl for the rest on first use, so that a dry run needs none. */
final class KubernetesConfig implements ProviderConfig {
    private static final ProviderOption GPUS =
            ProviderOption.of(ProviderOption.GPUS_PER_AGENT.name(), "N", "the GPUs that each agent asks for.");
    private static final ProviderOption CPUS =
            ProviderOption.of("--cpus-per-agent", "N", "the CPUs that each pod requests.");
    private static final ProviderOption IMAGE =
            ProviderOption.of("--agent-image", "REF", "the pods' image, which has Stoker and your programs.");
    private static final ProviderOption NAMESPACE =
            ProviderOption.of("--namespace", "NAME", "where the Jobs are made. Default: the template's, or kubectl's.");
    private static final ProviderOption TEMPLATE = ProviderOption.of(
            "--pod-template", "FILE", "a Pod in YAML or JSON, for volumes, secrets and the choice of nodes.");
    private static final ProviderOption KUBECTL =
            ProviderOption.foreign("--kubectl", "options for kubectl, like '--context lab'.");

    static final ProviderKind KIND = new ProviderKind(
            "kubernetes",
            "Kubernetes Job",
            List.of(GPUS, CPUS, IMAGE, NAMESPACE, TEMPLATE, KUBECTL),
            given -> of(given, Self.environment()),
            json -> new KubernetesConfig(() ->
                    new Site(json.strings("options"), json.string("place"), new PodTemplate(json.object("pod")))));

    private static final int MOST_CPUS = 4096;
    private static final String KUBECONFIG = "--kubeconfig";

    private final Supplier<Site> finder;
    private @Nullable Site site;

    /**
     * @param options for kubectl. They name the context and the namespace, since a pool that followed a later {@code
     *     kubectl config use-context} would take its pods for gone.
     */
    private record Site(List<String> options, String place, PodTemplate template) {}

    private KubernetesConfig(Supplier<Site> finder) {
        this.finder = finder;
    }

    static KubernetesConfig of(ProviderOption.Given given, Map<String, String> environment) {
        if (given.text(IMAGE).isBlank() && given.find(TEMPLATE).isEmpty()) {
            throw needsImage();
        }
        PodTemplate.refusePasswordIn(given.values().getOrDefault("--setup", ""));
        List<String> options = options(given.text(KUBECTL));
        Optional<String> namespace = given.find(NAMESPACE).map(KubernetesConfig::namespace);
        Optional<Integer> cpus = given.find(CPUS).map(text -> Values.whole(CPUS.name(), text, 1, MOST_CPUS));
        return new KubernetesConfig(() -> {
            Kubectl kubectl = new Kubectl(options, environment);
            Optional<TemplateFile> file = given.find(TEMPLATE).map(name -> TemplateFile.read(kubectl, name));
            PodTemplate template = file.map(TemplateFile::template).orElseGet(PodTemplate::plain);
            template = given.text(IMAGE).isBlank()
                    ? template
                    : template.withImage(given.text(IMAGE).strip());
            if (template.image().isBlank()) {
                throw needsImage();
            }
            return locate(
                    kubectl,
                    options,
                    namespace.or(() -> file.flatMap(TemplateFile::namespace)),
                    cpus.map(template::withCpus).orElse(template));
        });
    }

    @Override
    public ProviderKind kind() {
        return KIND;
    }

    @Override
    public Json json() {
        return new Json()
                .put("options", site().options)
                .put("place", site().place)
                .put("pod", site().template.pod());
    }

    @Override
    public Provider open(Context context, Launch launch) {
        return new Kubernetes(new Kubectl(site().options, context.environment()), site().template, context, launch);
    }

    @Override
    public String place(Map<String, String> environment) {
        return site().place;
    }

    /** An agent trusts a shared directory only if it is its own user's. */
    @Override
    public ProviderConfig runningAs(String user) {
        if (user.isEmpty()) {
            return this;
        }
        String groups = Machine.field(Path.of("/proc/self/status"), "Gid:").orElseThrow();
        return with(site().template.runningAs(Long.parseLong(user), Long.parseLong(groups.split("\\s+", -1)[1])));
    }

    @Override
    public ProviderConfig reservingCpus(int cpus) {
        return cpus().isPresent() ? this : with(site().template.withCpus(cpus));
    }

    @Override
    public OptionalInt cpus() {
        return site().template.cpus();
    }

    @Override
    public OptionalInt gpus() {
        return site().template.gpus();
    }

    @Override
    public String adviceWithoutGpu() {
        return "check that the cluster's device plugin and container runtime give pods their GPUs";
    }

    private synchronized Site site() {
        if (site == null) {
            site = finder.get();
        }
        return site;
    }

    private KubernetesConfig with(PodTemplate template) {
        return new KubernetesConfig(() -> new Site(site().options, site().place, template));
    }

    private record TemplateFile(PodTemplate template, Optional<String> namespace) {
        /** An empty patch has kubectl turn the file into JSON, as it would read it, without asking a cluster. */
        static TemplateFile read(Kubectl kubectl, String name) {
            Path file = OsPaths.of(name);
            try {
                long size = Files.isRegularFile(file) ? file.toFile().length() : -1;
                if (size < 0 || size > Limits.JSON_BYTES) {
                    throw new UsageException(size < 0 ? "there is no such file" : "it is larger than 1 MiB");
                }
                // The flag's value is a list in CSV.
                String quoted = '"' + OsPaths.text(file).replace("\"", "\"\"") + '"';
                Captured result = kubectl.run(
                        "patch", "--local", "--type=merge", "--patch={}", "--output=json", "--filename=" + quoted);
                if (!result.succeeded()) {
                    // kubectl repeats the whole file, with any password in it.
                    throw new UsageException(Kubectl.complaint(result)
                            .replaceFirst("is missing in '.*", "is missing; begin with apiVersion: v1 and kind: Pod"));
                }
                if (result.text().contains("\n}\n{")) {
                    throw new UsageException("it must hold one object; make the others with `kubectl apply`");
                }
                Json object = Json.parse(result.text());
                return new TemplateFile(
                        PodTemplate.of(object),
                        Optional.ofNullable(part(object, "metadata").optionalString("namespace"))
                                .map(KubernetesConfig::namespace));
            } catch (UsageException | Json.MalformedException e) {
                throw new UsageException("cannot use the pod template " + Shell.quote(name) + ": " + e.getMessage(), e);
            }
        }
    }

    private static Site locate(Kubectl kubectl, List<String> given, Optional<String> named, PodTemplate template) {
        List<String> options = new ArrayList<>(given);
        Optional<String> namespace = named;
        String server = "";
        try {
            Json view = kubectl.ask("config", "view", "--minify", "--output=json");
            Json context = part(list(view, "contexts").getFirst(), "context");
            options.add("--context=" + view.string("current-context"));
            namespace = named.or(() -> Optional.ofNullable(context.optionalString("namespace")))
                    .or(() -> Optional.of("default"));
            server = list(view, "clusters").stream()
                    .map(each -> text(part(each, "cluster"), "server"))
                    .findFirst()
                    .orElse("");
        } catch (StorageException | Json.MalformedException e) {
            // Inside a pod, kubectl needs no context: it uses the pod's cluster, account and namespace.
            if (!kubectl.isInPod()) {
                throw new UsageException(
                        "kubectl has no cluster to use (" + e.getMessage()
                                + "); set KUBECONFIG, or name one with --kubectl '--context NAME'",
                        e);
            }
        }
        namespace.ifPresent(name -> options.add("--namespace=" + name));
        return new Site(options, server + " " + namespace.orElse(""), template);
    }

    private static List<String> options(String text) {
        List<String> options = new ArrayList<>();
        for (String word : SbatchOptions.split("kubectl", text)) {
            if (word.matches("(?s)--(token|password)(=.*)?")) {
                throw new UsageException(
                        "the options of --kubectl are stored with the pool, so keep the token or password in your kubeconfig");
            }
            if (word.matches("(?s)-n.*|--namespace(=.*)?")) {
                throw new UsageException("give the namespace with --namespace, and not inside --kubectl");
            }
            // Other commands use the options later, from other directories.
            if (word.startsWith(KUBECONFIG + "=")) {
                options.addAll(List.of(KUBECONFIG, OsPaths.text(OsPaths.of(word.substring(KUBECONFIG.length() + 1)))));
            } else {
                options.add(
                        !options.isEmpty() && options.getLast().equals(KUBECONFIG)
                                ? OsPaths.text(OsPaths.of(word))
                                : word);
            }
        }
        return options;
    }

    private static String namespace(String name) {
        if (!name.matches("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")) {
            throw new UsageException(
                    "a namespace has lower-case letters, digits and hyphens, unlike " + Shell.quote(name));
        }
        return name;
    }

    private static UsageException needsImage() {
        return new UsageException(
                "a pool of the kind kubernetes needs --agent-image, or a --pod-template that names an image");
    }
}
