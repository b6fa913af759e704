package dev.stoker.model;

import java.util.List;

/**
 * What a task has been given.
 *
 * @param devices by key
 * @param thousandths of each device; {@link Needs#WHOLE} keeps everyone else off it
 * @param vram bytes of each device
 * @param memory bytes of host memory
 */
public record Booking(List<String> devices, int thousandths, long vram, List<Integer> cpus, long memory) {
    public boolean isExclusive() {
        return thousandths == Needs.WHOLE;
    }
}
