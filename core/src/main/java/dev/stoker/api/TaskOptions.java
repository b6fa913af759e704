package dev.stoker.api;

import dev.stoker.service.embed.CallSettings;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How submitted work runs. It is immutable.
 *
 * {@snippet :
 * TaskOptions options = TaskOptions.defaults()
 *         .withNeeds(Needs.gpus(2))
 *         .withPriority(10)
 *         .withRetries(2)
 *         .withTimeout(Duration.ofHours(4));
 * }
 */
public final class TaskOptions {
    private String name = "";
    private Needs needs = Needs.gpus(1);
    private int priority;
    private int retries;
    private @Nullable Long retryDelay;
    private long timeout;
    private List<String> jvmOptions = List.of();

    private TaskOptions() {}

    /** {@return one GPU, priority 0, no retry and no timeout} */
    public static TaskOptions defaults() {
        return new TaskOptions();
    }

    /**
     * {@return these options with a name for the job} A function's job is otherwise named after its class.
     *
     * @param name that the command line shows and takes, and that colleagues see on the board
     */
    public TaskOptions withName(String name) {
        return changed(copy -> copy.name = Checks.text(name, "a name"));
    }

    /**
     * {@return these options with other needs}
     *
     * @param needs of each task
     */
    public TaskOptions withNeeds(Needs needs) {
        return changed(copy -> copy.needs = Objects.requireNonNull(needs, "needs"));
    }

    /**
     * {@return these options with a priority}
     *
     * @param priority higher goes first
     */
    public TaskOptions withPriority(int priority) {
        return changed(copy -> copy.priority = priority);
    }

    /**
     * {@return these options with retries} An exception or a crash spends one, and a timeout is final.
     *
     * @param count of attempts after the first
     */
    public TaskOptions withRetries(int count) {
        return changed(copy -> copy.retries = Checks.retries(count));
    }

    /**
     * {@return these options with a delay before the first retry, in place of {@code RETRY_DELAY}}
     *
     * @param delay which doubles for each further retry
     */
    public TaskOptions withRetryDelay(Duration delay) {
        return changed(copy -> copy.retryDelay = Checks.millis(delay, "a retry delay"));
    }

    /**
     * {@return these options with a time limit}
     *
     * @param timeout how long an attempt may run; waiting in the queue does not count
     */
    public TaskOptions withTimeout(Duration timeout) {
        return changed(copy -> copy.timeout = Checks.positiveMillis(timeout, "a timeout"));
    }

    /**
     * {@return these options with further options for a function's JVM} Commands ignore them.
     *
     * @param options such as {@code -Xmx8g}, which come after the inherited ones
     */
    public TaskOptions withJvmOptions(String... options) {
        Stream.of(options).forEach(option -> Checks.text(option, "an option"));
        return changed(copy -> copy.jvmOptions = List.of(options));
    }

    CallSettings terms() {
        return new CallSettings(name, needs.amounts, needs.among, priority, retries, retryDelay, timeout, jvmOptions);
    }

    private TaskOptions changed(Consumer<TaskOptions> change) {
        TaskOptions copy = new TaskOptions();
        copy.name = name;
        copy.needs = needs;
        copy.priority = priority;
        copy.retries = retries;
        copy.retryDelay = retryDelay;
        copy.timeout = timeout;
        copy.jvmOptions = jvmOptions;
        change.accept(copy);
        // Gives the fields the guarantee of final ones.
        VarHandle.storeStoreFence();
        return copy;
    }
}
