package dev.stoker.cli;

import dev.stoker.model.Limits;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Values;
import dev.stoker.service.Terms;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How tasks are run. An option that is not given leaves things as they are. */
final class PolicyOptions {
    @Option(
            names = {"-j", "--jobs"},
            paramLabel = "N",
            description = "At most N tasks at once.")
    @Nullable
    String parallel;

    @Option(
            names = "--retries",
            paramLabel = "N",
            description = "Runs a task that fails up to N more times. Default: 0.")
    @Nullable
    String retries;

    @Option(
            names = "--retry-delay",
            paramLabel = "TIME",
            description = "The wait before the first retry; it doubles. Default: 1s.")
    @Nullable
    String retryDelay;

    @Option(
            names = "--success-codes",
            paramLabel = "LIST",
            description = "Exit codes that count as success. Default: 0.")
    @Nullable
    String successCodes;

    @Option(names = "--fast", description = "More work from each GPU: --warm --mps --vram auto, each where it works.")
    boolean fast;

    @Option(names = "--warm", description = "Forks Python tasks from an interpreter that has made their imports.")
    boolean warm;

    @Option(names = "--mps", description = "Runs tasks that share an NVIDIA GPU under a private MPS daemon.")
    boolean mps;

    @Option(names = "--timeout", paramLabel = "TIME", description = "Ends a task that runs this long, like 2h.")
    @Nullable
    String timeout;

    @Option(names = "--stall", paramLabel = "TIME", description = "Ends a task that writes no output for this long.")
    @Nullable
    String stall;

    @Option(names = "--grace", paramLabel = "TIME", description = "The time from TERM to KILL. Default: 30s.")
    @Nullable
    String grace;

    @Option(names = "--fail-fast", description = "Cancels the job when a task has failed for good.")
    boolean failFast;

    @Option(names = "--preemptible", description = "Gives way to your jobs of higher priority, and runs again later.")
    boolean preemptible;

    @Option(names = "--repeatable", description = "States that two copies of a task would do no harm.")
    boolean repeatable;

    @Option(
            names = "--notify",
            paramLabel = "COMMAND",
            description = "A bash line to run when the job ends; see STOKER_OUTCOME and STOKER_SUMMARY.")
    @Nullable
    String notifyCommand;

    @Option(names = "--on", paramLabel = "HOST", description = "In a lab's queue: only that machine runs the job.")
    @Nullable
    String host;

    Terms applyTo(Terms terms) {
        Policy old = terms.policy();
        Policy policy = new Policy(
                parallel == null ? old.parallel() : Values.whole("-j", parallel, 1, Limits.DEVICES),
                retries(old.retries()),
                new TimeLimits(
                        timeout == null ? old.limits().timeout() : Values.positiveDuration("--timeout", timeout),
                        stall == null ? old.limits().stall() : Values.positiveDuration("--stall", stall),
                        grace == null ? old.limits().grace() : Values.duration("--grace", grace)),
                old.traits(),
                Objects.requireNonNullElse(notifyCommand, old.notifyCommand()),
                Objects.requireNonNullElse(host, old.host()));
        policy = failFast ? policy.with(Policy.Trait.FAIL_FAST) : policy;
        policy = preemptible ? policy.with(Policy.Trait.PREEMPTIBLE) : policy;
        policy = repeatable ? policy.with(Policy.Trait.REPEATABLE) : policy;
        policy = warm || fast ? policy.with(Policy.Trait.WARM) : policy;
        policy = mps || fast ? policy.with(Policy.Trait.MPS) : policy;
        Needs needs = terms.needs();
        // A size or a share that the user has declared stands.
        boolean learns = fast && needs.deviceCount() > 0 && !needs.packs();
        return new Terms(terms.devices(), learns ? needs.withVram(Needs.AUTO_VRAM) : needs, policy);
    }

    private Retries retries(Retries old) {
        return new Retries(
                retries == null ? old.count() : Values.whole("--retries", retries, 0, 1_000_000),
                retryDelay == null ? old.delay() : Values.duration("--retry-delay", retryDelay),
                successCodes == null
                        ? old.successCodes()
                        : Stream.of(successCodes.split(",", -1))
                                .map(code -> Values.whole("--success-codes", code.strip(), 0, 255))
                                .collect(Collectors.toUnmodifiableSet()));
    }
}
