package dev.stoker.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stoker.model.Origin;
import dev.stoker.model.Text;
import dev.stoker.os.Moment;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class CodeWatchTest {
    private static final Origin SUBMITTED = new Origin("/work", "/work", 0, "aaaa", false, "");

    private final Moment start = Moment.now();
    private final AtomicLong elapsed = new AtomicLong();
    private final CodeWatch watch = new CodeWatch(() -> start.plus(elapsed.get()));

    @Test
    void eachOfAFewAttemptsGetsTheCodeOfItsOwnStart() {
        assertThat(answer(watch.versionNow(SUBMITTED, () -> at("aaaa", "")))).isEqualTo("aaaa");
        assertThat(answer(watch.versionNow(SUBMITTED, () -> at("bbbb", "")))).isEqualTo("bbbb");
        String edited = answer(watch.versionNow(SUBMITTED, () -> at("bbbb", "+x")));

        assertThat(edited).matches("bbbb\\+edits\\.\\p{XDigit}{6}").isEqualTo(watch.expected(SUBMITTED));
        assertThat(answer(watch.versionNow(SUBMITTED, () -> at("bbbb", "+y")))).isNotEqualTo(edited);
    }

    @Test
    void aThousandAttemptsASecondShareAFewAnswersThatStayFresh() {
        CodeWatch flooded = new CodeWatch(() -> start.plus(elapsed.get()), Runnable::run);
        AtomicInteger calls = new AtomicInteger();
        while (elapsed.incrementAndGet() < 10_000) {
            String commit = elapsed.get() < 9_000 ? "aaaa" : "bbbb";
            flooded.versionNow(SUBMITTED, () -> {
                calls.incrementAndGet();
                elapsed.addAndGet(10);
                return at(commit, "");
            });
        }

        assertThat(calls).hasValueBetween(10, 80);
        assertThat(flooded.expected(SUBMITTED)).startsWith("bbbb");
    }

    @Test
    void aSlowGitHoldsNothingUpForLongAndItsLateAnswerCounts() {
        CompletableFuture<Optional<Git.Version>> git = new CompletableFuture<>();
        Supplier<Optional<String>> version = watch.versionNow(SUBMITTED, git::join);
        assertThat(version.get()).isEmpty();

        elapsed.set(CodeWatch.PATIENCE);
        assertThat(version.get()).contains("aaaa+unchecked");

        git.complete(at("bbbb", ""));
        await().until(() -> version.get().equals(Optional.of("bbbb")));
    }

    @Test
    void withoutGitTheCodeIsUncheckedAndASnapshotNeedsNone() {
        assertThat(answer(watch.versionNow(SUBMITTED, Optional::empty))).isEqualTo("aaaa+unchecked");
        assertThat(watch.versionNow(SUBMITTED.runningIn("/frozen"), () -> at("bbbb", ""))
                        .get())
                .contains("aaaa");
    }

    private static Optional<Git.Version> at(String commit, String patch) {
        return Optional.of(new Git.Version(commit, Text.encode(patch)));
    }

    private static String answer(Supplier<Optional<String>> version) {
        return await().pollInterval(Duration.ofMillis(1))
                .until(version::get, Optional::isPresent)
                .orElseThrow();
    }
}
