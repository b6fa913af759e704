package dev.stoker.service;

import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;

/** Where and how tasks are to run. */
public record Terms(DeviceChoice devices, Needs needs, Policy policy) {
    public static final Terms DEFAULT = new Terms(DeviceChoice.ANY, Needs.ONE_DEVICE, Policy.DEFAULT);

    JobSpec applyTo(JobSpec spec) {
        return spec.withTerms(devices, needs, policy);
    }
}
