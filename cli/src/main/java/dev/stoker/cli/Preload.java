package dev.stoker.cli;

import dev.stoker.cli.base.Root;
import dev.stoker.cli.job.JobVerb;
import dev.stoker.cli.job.StatusVerb;
import dev.stoker.service.home.SlowLibraries;
import java.lang.reflect.Field;
import java.util.List;

/** Does on a second core what nearly every verb needs soon, while the first links libc and reads the arguments. */
final class Preload implements Runnable {
    private Preload() {}

    static void start() {
        if (Runtime.getRuntime().availableProcessors() > 1) {
            Thread.ofPlatform().daemon().name("stoker-preload").start(new Preload());
        }
    }

    @Override
    @SuppressWarnings("ReturnValueIgnored")
    public void run() {
        // The JVM makes a class for each kind of annotation, which its start-up cache cannot keep.
        for (Class<?> verb : List.of(Root.class, StatusVerb.class, JobVerb.class)) {
            verb.getDeclaredAnnotations();
            for (Field option : verb.getDeclaredFields()) {
                option.getDeclaredAnnotations();
            }
        }
        SlowLibraries.load();
    }
}
