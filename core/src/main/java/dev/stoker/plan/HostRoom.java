package dev.stoker.plan;

/** The cores and bytes of host memory that are left for more tasks, by measurement. Either can be negative. */
public final class HostRoom {
    /** Rounds to the nearest task, and lets tasks that use next to no CPU start on a busy host. */
    private static final double SLACK_CORES = 0.5;

    private double cores;
    private long memory;

    /** What one of a job's tasks uses of the host. */
    public record Appetite(double cores, long memory) {
        /** A Python process keeps one core busy. */
        public static final Appetite UNMEASURED = new Appetite(1, 0);
    }

    public HostRoom(double cores, long memory) {
        this.cores = cores;
        this.memory = memory;
    }

    /** A negative number gives room back. */
    public void take(int tasks, Appetite each) {
        cores -= tasks * each.cores;
        memory -= tasks * each.memory;
    }

    /** How many of the wanted tasks there is room for. */
    int admits(int wanted, Appetite each) {
        double byCores = each.cores <= 0 ? wanted : (cores + SLACK_CORES) / each.cores;
        long byMemory = each.memory <= 0 ? wanted : memory / each.memory;
        return Math.clamp(Math.min((long) byCores, byMemory), 0, wanted);
    }

    /** How many tasks must go for the memory to suffice. A lack of cores only slows them, so it sends none away. */
    long excess(Appetite each) {
        return memory >= 0 || each.memory <= 0 ? 0 : Math.ceilDiv(-memory, each.memory);
    }
}
