package dev.stoker.api;

import dev.stoker.model.Units;
import dev.stoker.service.embed.ProfiledResult;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A function's result with its cost. Memory is that of this whole JVM, other threads included and child processes left
 * out. It is read every 10 ms.
 *
 * @param <T> the result
 */
public final class Profile<T extends @Nullable Object> {
    private final ProfiledResult<T> measured;

    Profile(ProfiledResult<T> measured) {
        this.measured = measured;
    }

    /** {@return what the function returned} */
    public T result() {
        return measured.result();
    }

    /** {@return how long it ran} */
    public Duration elapsed() {
        return Duration.ofNanos(measured.nanos());
    }

    /** {@return the most resident bytes while it ran, native memory included} */
    public long peakMemory() {
        return measured.peakResident();
    }

    /** {@return the most bytes in use on the Java heap while it ran, garbage included} */
    public long peakHeap() {
        return measured.peakHeap();
    }

    @Override
    public String toString() {
        return Units.duration(elapsed().toMillis()) + ", at most " + Units.size(peakMemory()) + " resident and "
                + Units.size(peakHeap()) + " of heap";
    }
}
