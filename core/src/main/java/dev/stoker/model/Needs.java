package dev.stoker.model;

import java.math.BigDecimal;

/**
 * What one task needs.
 *
 * @param thousandths of a device: 0, a share below 1000, or a multiple of 1000
 * @param vram bytes on each device, 0 to have the devices to itself, or {@link #AUTO_VRAM}
 * @param cpus cores of its own, or 0
 * @param memory bytes of host memory, or 0
 * @param model text that the GPU's name must contain, or empty
 */
public record Needs(int thousandths, long vram, int cpus, long memory, String model, boolean ignoreOutsiders) {
    public static final int WHOLE = 1000;
    public static final long AUTO_VRAM = -1;
    public static final Needs ONE_DEVICE = new Needs(WHOLE, 0, 0, 0, "", false);

    public static Needs of(SettingValues values) {
        return new Needs(
                values.get(JobSettings.GPUS_PER_TASK),
                values.get(JobSettings.VRAM),
                values.get(JobSettings.CPUS),
                values.get(JobSettings.MEM),
                values.get(JobSettings.GPU_MODEL),
                values.get(JobSettings.IGNORE_OUTSIDERS));
    }

    public SettingValues settings() {
        return SettingValues.NONE
                .with(JobSettings.GPUS_PER_TASK, thousandths)
                .with(JobSettings.VRAM, vram)
                .with(JobSettings.CPUS, cpus)
                .with(JobSettings.MEM, memory)
                .with(JobSettings.GPU_MODEL, model)
                .with(JobSettings.IGNORE_OUTSIDERS, ignoreOutsiders);
    }

    public <T> Needs with(Setting<T> setting, T value) {
        return of(settings().with(setting, value));
    }

    /** Reads the value of {@code -g}. */
    public static int parseThousandths(String text) {
        if (text.matches("\\d{1,4}(\\.0*)?|0?\\.\\d{1,3}")) {
            return new BigDecimal(text).movePointRight(3).intValueExact();
        }
        throw new UsageException("'" + text + "' is not a number of GPUs; give a whole number, or a share like 0.25");
    }

    public int deviceCount() {
        return Math.ceilDiv(thousandths, WHOLE);
    }

    public boolean isShare() {
        return thousandths % WHOLE != 0;
    }

    public boolean learnsVram() {
        return vram == AUTO_VRAM;
    }

    public boolean packs() {
        return isShare() || vram != 0;
    }

    public Needs withThousandths(int value) {
        return new Needs(value, vram, cpus, memory, model, ignoreOutsiders);
    }

    public Needs withVram(long value) {
        return new Needs(thousandths, value, cpus, memory, model, ignoreOutsiders);
    }

    /** The same task with its devices to itself. */
    public Needs alone() {
        return withThousandths(deviceCount() * WHOLE).withVram(0);
    }
}
