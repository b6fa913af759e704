package dev.stoker.model;

/** Where and how tasks are to run. */
public record RunSettings(DeviceChoice devices, Needs needs, Policy policy) {
    public static final RunSettings DEFAULT = new RunSettings(DeviceChoice.ANY, Needs.ONE_DEVICE, Policy.DEFAULT);

    /** What is not given stays as it is. */
    public RunSettings with(SettingValues given) {
        Needs newNeeds = Needs.of(needs.settings().with(given));
        // A new goal replaces the old one, whichever way that pointed.
        SettingValues kept = given.has(JobSettings.MINIMIZE) || given.has(JobSettings.MAXIMIZE)
                ? policy.settings().without(JobSettings.MINIMIZE).without(JobSettings.MAXIMIZE)
                : policy.settings();
        Policy newPolicy = new Policy(kept.with(given), policy.traits());
        if (given.has(JobSettings.FAST)) {
            newPolicy = newPolicy.with(JobSettings.WARM).with(JobSettings.MPS);
            // A size or a share that the user has declared stands.
            newNeeds = newNeeds.deviceCount() > 0 && !newNeeds.packs() ? newNeeds.withVram(Needs.AUTO_VRAM) : newNeeds;
        }
        return new RunSettings(DeviceChoice.of(given).orElse(devices), newNeeds, newPolicy);
    }

    public JobSpec applyTo(JobSpec spec) {
        return spec.withTerms(devices, needs, policy);
    }
}
