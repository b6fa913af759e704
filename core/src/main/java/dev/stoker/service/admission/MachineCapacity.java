package dev.stoker.service.admission;

import dev.stoker.agent.Allocator;
import dev.stoker.device.DriverException;
import dev.stoker.device.InventoryJson;
import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.plan.Planner;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import java.util.List;

/** What an agent of a lab has to give. The agent goes by this, and so does a submitter who asks whether any fits. */
public record MachineCapacity(
        String host, Inventory inventory, DeviceChoice devices, int mostDevices, int cores, long memory) {
    public static MachineCapacity here(Workspace workspace, AgentSettings settings) {
        Inventory inventory;
        try {
            inventory = Allocator.inventoryFor(settings.devices(), workspace.sampler());
        } catch (DriverException e) {
            inventory = Inventory.NO_DRIVER;
        }
        return new MachineCapacity(
                Machine.host(),
                inventory,
                settings.devices(),
                settings.mostDevices(),
                Cores.allowed().size(),
                Machine.memory());
    }

    public static MachineCapacity of(String host, Json json) {
        return new MachineCapacity(
                host,
                json.has("inventory") ? InventoryJson.inventory(json.object("inventory")) : Inventory.NO_DRIVER,
                SpecJson.devices(json.object("devices")),
                json.integer("most_devices"),
                json.integer("cores"),
                json.number("memory"));
    }

    public Json json() {
        return new Json()
                .put("inventory", inventory.hasDriver() ? InventoryJson.of(inventory) : null)
                .put("devices", SpecJson.of(devices))
                .put("most_devices", mostDevices)
                .put("cores", cores)
                .put("memory", memory);
    }

    public List<Device> offered() {
        return inventory.present(devices);
    }

    /** Why this machine could never run the job's tasks, or empty. */
    public String refusal(JobSpec spec) {
        if (!spec.policy().allows(host)) {
            return "the job is pinned to " + spec.policy().host();
        }
        try {
            Admission.checkHost(spec.needs(), cores, memory);
            return spec.needs().deviceCount() == 0 ? "" : deviceRefusal(spec.devices(), spec.needs());
        } catch (UsageException | StokerException e) {
            return String.valueOf(e.getMessage());
        }
    }

    private String deviceRefusal(DeviceChoice wanted, Needs needs) {
        // The CPU never stands in here, and only the agent's own word makes GPUs of mere numbers.
        if (devices.isAny() && inventory.devices().isEmpty() && wanted.kind() != DeviceChoice.Kind.IDS) {
            return "it has no working GPU driver, or no GPU";
        }
        List<Device> common = inventory.common(wanted, devices);
        if (common.isEmpty()) {
            return "it has none of the job's devices";
        }
        Admission.checkDevices(needs, common, Planner.suitable(common, needs, inventory), inventory);
        return needs.deviceCount() > mostDevices
                ? "-g " + needs.deviceCount() + " is more than its --max-gpus " + mostDevices
                : "";
    }
}
