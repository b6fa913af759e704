package dev.stoker.service.admission;

import dev.stoker.agent.Allocator;
import dev.stoker.device.Visibility;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.MetricSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.Reading;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.plan.Planner;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Settings that this machine can meet, with names turned into what they mean here.
 *
 * @param devices those that the tasks may get; none if they run on the CPU
 */
public record Admission(RunSettings terms, List<Device> devices, Inventory inventory) {

    /** A lab's job is checked by each agent against its own machine. */
    public static Admission forQueue(
            Workspace workspace, RunSettings asked, AgentSettings settings, Map<String, String> environment) {
        if (workspace.isLab()) {
            MetricSettings.check(asked.policy());
            checkConsistent(asked.needs());
            if (asked.devices().kind() == DeviceChoice.Kind.IDS) {
                List<Device> ids = Inventory.NO_DRIVER.present(asked.devices());
                checkDevices(asked.needs(), ids, ids, Inventory.NO_DRIVER);
            }
            return new Admission(ImageAdmission.resolve(workspace, asked), List.of(), Inventory.NO_DRIVER);
        }
        if (!asked.policy().allows(Machine.host())) {
            throw new UsageException("--on " + asked.policy().host()
                    + " needs a lab's queue (--queue), since this machine is " + Machine.host());
        }
        return of(workspace, asked, settings, environment);
    }

    /** Refuses what could never run. {@code environment} may hold a visibility mask. */
    public static Admission of(
            Workspace workspace, RunSettings asked, AgentSettings settings, Map<String, String> environment) {
        Admission admission = onDevices(workspace, ImageAdmission.resolve(workspace, asked), settings, environment);
        ImageAdmission.check(workspace, admission);
        return admission;
    }

    private static Admission onDevices(
            Workspace workspace, RunSettings asked, AgentSettings settings, Map<String, String> environment) {
        MetricSettings.check(asked.policy());
        DeviceChoice agent = settings.devices();
        int mostDevices = settings.mostDevices();
        Needs needs = asked.needs();
        checkHost(needs, Cores.allowed().size(), needs.memory() > 0 ? Machine.memory() : 0);
        if (asked.policy().has(Policy.Trait.TAKES_DEVICES)) {
            Inventory known = Allocator.inventoryFor(asked.devices(), workspace.sampler());
            return new Admission(asked, known.present(asked.devices()), known);
        }
        if (needs.deviceCount() == 0) {
            return new Admission(
                    new RunSettings(DeviceChoice.ANY, needs, asked.policy()), List.of(), Inventory.NO_DRIVER);
        }
        Inventory inventory =
                Allocator.inventoryFor(asked.devices().isAny() ? agent : asked.devices(), workspace.sampler());
        DeviceChoice chosen = asked.devices().isAny() && agent.kind() == DeviceChoice.Kind.IDS
                ? DeviceChoice.ANY
                : resolveForJob(asked.devices(), environment, inventory);
        if (chosen.isAny() && agent.isAny() && !inventory.hasDriver()) {
            return onCpu(asked);
        }
        if (agent.kind() == DeviceChoice.Kind.DETECTED) {
            inventory = workspace.sampler().inventory();
        }
        List<Device> common = inventory.common(chosen, agent);
        if (common.isEmpty()) {
            throw new UsageException(
                    agent.isAny()
                            ? "the GPU driver reports no GPUs; give -g 0 to run on the CPU"
                            : "the job's devices (" + Inventory.ids(inventory.present(chosen)) + ") and the agent's ("
                                    + Inventory.ids(inventory.present(agent))
                                    + ") have none in common; change the job's,"
                                    + " or the agent's with `stoker agent start`");
        }
        List<Device> suitable = Planner.suitable(common, needs, inventory);
        checkDevices(needs, common, suitable, inventory);
        if (needs.deviceCount() > mostDevices) {
            throw new UsageException(
                    "-g " + needs.deviceCount() + " is more than the agent's --max-gpus " + mostDevices);
        }
        boolean fastSaysIt = needs.learnsVram() && asked.policy().has(JobSettings.FAST);
        if (needs.vram() != 0 && !fastSaysIt && suitable.stream().noneMatch(Device::hasDriver)) {
            workspace.note("nothing tells the memory of these devices, so --vram gives each task a whole one");
        }
        return new Admission(new RunSettings(chosen, needs, asked.policy()), suitable, inventory);
    }

    /** As {@link #resolve}, with advice for a user who took {@code --gpus} for a count. */
    public static DeviceChoice resolveForJob(DeviceChoice flag, Map<String, String> environment, Inventory inventory) {
        String count = Integer.toString(inventory.devices().size());
        if (!inventory.devices().isEmpty()
                && flag.equals(DeviceChoice.gpus(count))
                && inventory.present(flag).isEmpty()) {
            throw new UsageException("--gpus " + count + " names GPU " + count
                    + ", which this machine does not have; its GPUs are " + Inventory.ids(inventory.devices())
                    + "\nFor " + Text.count(inventory.devices().size(), "GPU") + " in each task, write -g " + count
                    + ". To spread tasks over all GPUs, leave --gpus out.");
        }
        return resolve(flag, environment, inventory);
    }

    /** The flag's devices, else those of an inherited mask, which is the whole pool; else ANY. */
    public static DeviceChoice resolve(DeviceChoice flag, Map<String, String> environment, Inventory inventory) {
        if (flag.kind() == DeviceChoice.Kind.IDS || flag.kind() == DeviceChoice.Kind.DETECTED) {
            return flag;
        }
        List<Device> named = inventory.resolve(flag, "--gpus");
        Visibility.Mask mask = Visibility.inherited(environment, inventory).orElse(null);
        if (mask == null || (mask.choice().names().isEmpty() && !inventory.hasDriver())) {
            return flag.isAny() ? flag : Inventory.choiceOf(named);
        }
        String shown = mask.variable() + "=" + Shell.quote(environment.getOrDefault(mask.variable(), ""));
        List<Device> pool = inventory.resolve(mask.choice(), shown);
        if (pool.isEmpty()) {
            throw new UsageException(shown + " hides every GPU; unset it, or give -g 0 to run on the CPU");
        }
        if (!flag.isAny() && !pool.containsAll(named)) {
            throw new UsageException("--gpus " + Inventory.ids(named) + " goes beyond " + shown
                    + "; choose among those, or unset the variable");
        }
        return Inventory.choiceOf(flag.isAny() ? pool : named);
    }

    /** For a job that named no devices: says so if an inherited mask keeps it from some of this machine's GPUs. */
    public Optional<String> narrowingMask(Map<String, String> environment) {
        List<Device> pool = inventory.present(terms.devices());
        if (terms.devices().isAny() || pool.size() == inventory.devices().size()) {
            return Optional.empty();
        }
        return Visibility.inherited(environment, inventory)
                .map(mask -> "the job is limited to GPU" + (pool.size() == 1 ? " " : "s ") + Inventory.ids(pool)
                        + ", because " + mask.variable() + " is set here; unset it to submit to all GPUs");
    }

    /** One line that says where tasks will run. */
    public String describe() {
        if (terms.policy().has(Policy.Trait.CPU_STANDS_IN)) {
            int parallel = terms.policy().parallel();
            return "the CPU, " + (parallel == 0 ? "one task at a time (-j changes that)" : parallel + " at a time")
                    + ", as no GPU driver was found";
        }
        if (devices.isEmpty()) {
            return "the CPU";
        }
        String noun = devices.getFirst().kind() == Device.Kind.OPAQUE ? "device" : "GPU";
        String models = devices.stream()
                .map(Device::model)
                .filter(model -> !model.isEmpty())
                .distinct()
                .collect(Collectors.joining(", "));
        String remark =
                devices.getFirst().kind() == Device.Kind.ASSUMED ? "no driver found; taken at your word" : models;
        return noun
                + (devices.size() == 1 ? " " : "s ")
                + Inventory.ids(devices)
                + (remark.isEmpty() ? "" : " (" + remark + ")");
    }

    private static Admission onCpu(RunSettings asked) {
        Needs needs = asked.needs();
        if (needs.deviceCount() > 1 || !needs.model().isEmpty()) {
            throw new UsageException((needs.deviceCount() > 1 ? "-g " + needs.deviceCount() : "--gpu-model")
                    + " needs GPUs, and this machine has no GPU driver; name devices with --gpus or --ids");
        }
        RunSettings terms = new RunSettings(
                DeviceChoice.ANY,
                needs.withThousandths(0).withVram(0),
                asked.policy().with(Policy.Trait.CPU_STANDS_IN));
        return new Admission(terms, List.of(), Inventory.NO_DRIVER);
    }

    private static void checkConsistent(Needs needs) {
        if (needs.vram() != 0 && needs.deviceCount() == 0) {
            throw new UsageException("--vram needs a GPU, and -g 0 asks for none");
        }
    }

    static void checkHost(Needs needs, int cores, long memory) {
        checkConsistent(needs);
        if (needs.cpus() > cores) {
            throw new UsageException(
                    "--cpus " + needs.cpus() + " is more than the " + Text.count(cores, "core") + " here");
        }
        if (needs.memory() > memory) {
            throw new UsageException(
                    "--mem " + Units.size(needs.memory()) + " is more than the " + Units.size(memory) + " here");
        }
    }

    static void checkDevices(Needs needs, List<Device> common, List<Device> suitable, Inventory inventory) {
        if (suitable.stream().allMatch(device -> inventory.reading(device.key()).fault() != null)
                && !suitable.isEmpty()) {
            throw new StokerException("GPU " + suitable.getFirst().id() + " cannot be used: "
                    + inventory.reading(suitable.getFirst().key()).fault() + "; repair it, or choose another");
        }
        if (suitable.size() >= needs.deviceCount()) {
            return;
        }
        if (suitable.size() == common.size()) {
            throw new UsageException("-g " + needs.deviceCount() + " needs " + needs.deviceCount()
                    + " devices, and there " + (common.size() == 1 ? "is only 1 (" : "are only " + common.size() + " (")
                    + Inventory.ids(common) + ")");
        }
        String wanted = "-g " + needs.deviceCount()
                + (needs.model().isEmpty() ? "" : " --gpu-model " + Shell.quote(needs.model()))
                + (needs.vram() > 0 ? " --vram " + Units.size(needs.vram()) : "");
        String offered = common.stream()
                .map(device -> {
                    Reading.Memory memory = inventory.reading(device.key()).memory();
                    return (device.model().isEmpty() ? "unknown model" : device.model())
                            + (memory == null ? "" : " with " + Units.size(memory.total()));
                })
                .distinct()
                .collect(Collectors.joining(", "));
        throw new UsageException(wanted + " cannot be met by devices " + Inventory.ids(common) + " (" + offered + ")"
                + (needs.deviceCount() > 1 && common.stream().anyMatch(device -> device.kind() == Device.Kind.MIG)
                        ? "; a task can use only one MIG slice"
                        : ""));
    }
}
