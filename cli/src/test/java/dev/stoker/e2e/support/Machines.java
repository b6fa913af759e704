package dev.stoker.e2e.support;

import dev.stoker.model.Shell;

/** Runners of the shared directory {@code job}, each with a home and a board of its own, as on separate machines. */
public final class Machines {
    public static final String JOB = "./job";

    private final Sandbox box;
    private int count;

    public Machines(Sandbox box) {
        this.box = box;
    }

    /** {@code flags} are shell words. */
    public Started join(String flags) {
        return box.startShell(identity() + " exec stoker run --shared " + JOB + " " + flags);
    }

    /** The machine has its own FUSE mount with attribute caching on, and its own idea of the time. */
    public Started joinThroughMount(String flags) {
        if (count == 0) {
            box.shell("mkdir job mount && gcc -shared -fPIC -o skew.so "
                            + Shell.quote(Sandbox.PROJECT + "/testing/skew.c"))
                    .succeeds();
        }
        String clock =
                "TZ=UTC" + (3 * count - 10) + " CLOCK_SKEW=" + (count - 4) * 40_000L + " LD_PRELOAD=$PWD/skew.so";
        String script = "bindfs -o attr_timeout=1,entry_timeout=1,negative_timeout=1 job mount && " + clock
                + " exec stoker run --shared ./mount " + flags;
        return box.startShell(identity() + " exec unshare -rm bash -c " + Shell.quote(script));
    }

    private String identity() {
        count++;
        return "MACHINE=" + count + " STOKER_HOME=$STOKER_HOME-" + count + " STOKER_BOARD=$STOKER_BOARD-" + count;
    }
}
