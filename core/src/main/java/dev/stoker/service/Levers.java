package dev.stoker.service;

import dev.stoker.model.JobSpec;
import java.util.Map;
import java.util.Optional;

/** Says which parts of {@code --fast} a job uses, and why not the others. */
public final class Levers {
    private Levers() {}

    /** Nothing if the job asks for neither {@code --warm} nor {@code --mps}. */
    public static Optional<String> describe(JobSpec spec, Admission admission, Map<String, String> environment) {
        return Optional.empty();
    }
}
