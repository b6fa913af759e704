package dev.stoker.model;

/**
 * A job as it was submitted, apart from its environment and inputs.
 *
 * @param name given with {@code --name}, or empty
 * @param title a short text that stands for its commands
 */
public record JobSpec(
        String name, String title, Work work, Origin origin, DeviceChoice devices, Needs needs, Policy policy) {
    public String label() {
        return name.isEmpty() ? title : name;
    }

    public JobSpec withOrigin(Origin value) {
        return new JobSpec(name, title, work, value, devices, needs, policy);
    }

    public JobSpec withTerms(DeviceChoice newDevices, Needs newNeeds, Policy newPolicy) {
        return new JobSpec(name, title, work, origin, newDevices, newNeeds, newPolicy);
    }

    public JobSpec withWork(Work value) {
        return new JobSpec(name, title, value, origin, devices, needs, policy);
    }
}
