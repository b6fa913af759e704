package dev.stoker.service.embed;

import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a user's program wants tasks to run. Times are in milliseconds.
 *
 * @param name of the job, or empty
 * @param gpus the indices of those that tasks may get, or none for any
 * @param retryDelay null for the one that the environment gives
 * @param timeout 0 for none
 */
public record CallSettings(
        String name,
        Needs needs,
        List<Integer> gpus,
        int priority,
        int retries,
        @Nullable Long retryDelay,
        long timeout,
        List<String> jvmOptions) {
    public static CallSettings on(List<Integer> gpus) {
        return new CallSettings("", Needs.ONE_DEVICE, gpus, 0, 0, null, 0, List.of());
    }

    Policy policy(long usualDelay) {
        return Policy.DEFAULT
                .with(JobSettings.RETRIES, retries)
                .with(JobSettings.RETRY_DELAY, Objects.requireNonNullElse(retryDelay, usualDelay))
                .with(JobSettings.TIMEOUT, timeout);
    }
}
