package dev.stoker.pool;

import java.util.Map;
import java.util.Optional;

/**
 * A flag of one or more kinds of pool, from which the command line builds its option. The pool itself acts on those
 * declared here, for the kinds that list them.
 *
 * @param label what the help calls its value
 */
public record ProviderOption(String name, Form form, String label, String description) {
    public static final ProviderOption GPUS_PER_AGENT =
            of("--gpus-per-agent", "N", "those that a machine is expected to have.");
    public static final ProviderOption START_WITHIN =
            of("--start-within", "TIME", "stops a machine that has no working agent by then. Default: 20m.");
    public static final ProviderOption MAX_USER_JOBS =
            of("--max-user-jobs", "N", "submits only while you have fewer than N jobs in all.");
    public static final ProviderOption MAX_HAND_BACKS =
            of("--max-hand-backs", "N", "how often a task may outlast an allocation and run again. Default: 5.");

    public enum Form {
        VALUE,
        SWITCH,
        /** Values with commas between them. Repeats add up. */
        LIST,
        /** Another program's options. Repeats add up. */
        FOREIGN
    }

    /** The text of each flag that the user gave, by name. */
    public record Given(Map<String, String> values) {
        public Optional<String> find(ProviderOption option) {
            return Optional.ofNullable(values.get(option.name));
        }

        /** Empty if the flag was not given. */
        public String text(ProviderOption option) {
            return find(option).orElse("");
        }
    }

    public static ProviderOption of(String name, String label, String description) {
        return new ProviderOption(name, Form.VALUE, label, description);
    }

    public static ProviderOption foreign(String name, String description) {
        return new ProviderOption(name, Form.FOREIGN, "OPTIONS", description);
    }
}
