package dev.stoker.container;

import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.Cores;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.process.Launcher;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds a runtime for a job's image, and starts one container as a task's would be started. So whatever is missing shows
 * once, and not as the failure of every task.
 *
 * @param devices none, or one that stands for the job's
 */
public record ImageTrial(
        Image image, String directory, Map<String, String> environment, List<Device> devices, boolean pinsCores) {
    private static final long PATIENCE = 5 * Units.MINUTE;
    private static final long FRESH_FOR = 10 * Units.SECOND;
    private static final int USUAL_UMASK = 0b000_010_010;
    private static final String SCRIPT =
            "echo started; echo \"$STOKER_TRIAL\"; command -v bash >/dev/null && echo 'has bash'; read -r stat <\"/proc/$1/stat\"; echo \"$stat\"";

    /** A command and the agent in its process ask one after the other. */
    private static volatile @Nullable Passed latest;

    /** A trial that went well. */
    public static final class Passed {
        private final ImageTrial trial;
        private final ContainerRuntime runtime;
        private final boolean hasBash;
        private final Moment at = Moment.now();

        private Passed(ImageTrial trial, ContainerRuntime runtime, boolean hasBash) {
            this.trial = trial;
            this.runtime = runtime;
            this.hasBash = hasBash;
        }

        public boolean hasBash() {
            return hasBash;
        }

        Launcher launcher(Origin origin) {
            return new ContainerLauncher(runtime, trial.image, origin);
        }
    }

    /** {@code offered} are the devices that the job's tasks may get. */
    public static ImageTrial of(
            Policy policy,
            Needs needs,
            String directory,
            Map<String, String> environment,
            List<Device> offered,
            Inventory inventory) {
        List<Device> one = offered.stream()
                .filter(device -> inventory.reading(device.key()).fault() == null)
                .limit(1)
                .toList();
        return new ImageTrial(Image.of(policy), directory, environment, one, needs.cpus() > 0);
    }

    /** Throws a {@link UsageException} with the cause if no task could start here. */
    public Passed run() {
        Optional<Passed> recent = recent();
        if (recent.isPresent()) {
            return recent.get();
        }
        try {
            Passed passed = start(findRuntime());
            latest = passed;
            return passed;
        } catch (UsageException | StorageException e) {
            throw new UsageException(
                    "cannot run --image " + Shell.quote(image.name()) + ": "
                            + Text.printable(String.valueOf(e.getMessage())),
                    e);
        }
    }

    Optional<Passed> recent() {
        return Optional.ofNullable(latest).filter(passed -> passed.at.age() < FRESH_FOR && passed.trial.equals(this));
    }

    static void forgetRecent() {
        latest = null;
    }

    private ContainerRuntime findRuntime() {
        if (image.isFile() && !Files.exists(OsPaths.of(image.name()))) {
            throw new UsageException("there is no such file or folder");
        }
        for (String mount : image.mounts()) {
            String source = Mount.parse(mount, environment).source();
            if (!Files.exists(OsPaths.of(source))) {
                throw new UsageException("there is no " + Shell.quote(source) + " for --mount PATH[:/INSIDE][:ro]");
            }
        }
        List<String> refusals = new ArrayList<>();
        for (Path program : installed(image.runtimes())) {
            try {
                return image.isFile() ? new Apptainer(program) : Engine.having(image, program, environment);
            } catch (UsageException e) {
                refusals.add(String.valueOf(e.getMessage()));
            }
        }
        if (refusals.isEmpty()) {
            refusals.add("there is no " + String.join(" or ", image.runtimes()) + " on the PATH");
        }
        if (!image.isFile()
                && image.runtime().isEmpty()
                && !installed(Image.FOR_FILES).isEmpty()) {
            refusals.add(Image.pullAdvice(image.name()));
        }
        throw new UsageException(String.join(". ", refusals));
    }

    private List<Path> installed(List<String> programs) {
        return programs.stream()
                .flatMap(name -> OsPaths.program(name, environment, OsPaths.of(directory)).stream())
                .toList();
    }

    private Passed start(ContainerRuntime runtime) {
        Launcher.Place place = new Launcher.Place(
                Marks.fresh(),
                devices,
                pinsCores ? Cores.allowed().subList(0, 1) : List.of(),
                Map.of("STOKER_TRIAL", "has variables"));
        Launcher launcher =
                new ContainerLauncher(runtime, image, new Origin(directory, directory, USUAL_UMASK, "", false, ""));
        Captured tried = Captured.run(
                launcher.enclose(List.of("sh", "-c", SCRIPT, "sh", Integer.toString(Self.pid())), environment, place),
                environment,
                PATIENCE);
        List<String> said = tried.text().lines().toList();
        if (!said.contains("started")) {
            throw new UsageException("a trial container did not start: " + tried.complaint());
        }
        if (!said.contains("has variables")) {
            throw new UsageException(
                    "a task's variables do not reach the container. Does the image lack /.singularity.d/env/99-base.sh?");
        }
        String ownStart = " " + Processes.stat(Self.pid()).orElseThrow().startTicks() + " ";
        if (!image.isFile() && !said.getLast().contains(ownStart)) {
            throw new UsageException(
                    "the engine does not run its containers among this machine's processes, so Stoker could not follow them. Is it remote, in a virtual machine, or outside a container that Stoker runs in?");
        }
        return new Passed(this, runtime, said.contains("has bash"));
    }
}
