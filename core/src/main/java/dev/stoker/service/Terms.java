package dev.stoker.service;

import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.SettingValues;

/** Where and how tasks are to run. */
public record Terms(DeviceChoice devices, Needs needs, Policy policy) {
    public static final Terms DEFAULT = new Terms(DeviceChoice.ANY, Needs.ONE_DEVICE, Policy.DEFAULT);

    /** What is not given stays as it is. */
    public Terms with(SettingValues given) {
        Needs newNeeds = Needs.of(needs.settings().with(given));
        Policy newPolicy = new Policy(policy.settings().with(given), policy.traits());
        if (given.has(JobSettings.FAST)) {
            newPolicy = newPolicy.with(JobSettings.WARM).with(JobSettings.MPS);
            // A size or a share that the user has declared stands.
            newNeeds = newNeeds.deviceCount() > 0 && !newNeeds.packs() ? newNeeds.withVram(Needs.AUTO_VRAM) : newNeeds;
        }
        return new Terms(DeviceChoice.of(given).orElse(devices), newNeeds, newPolicy);
    }

    JobSpec applyTo(JobSpec spec) {
        return spec.withTerms(devices, needs, policy);
    }
}
