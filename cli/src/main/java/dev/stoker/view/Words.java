package dev.stoker.view;

import dev.stoker.model.Device;
import dev.stoker.model.Text;
import dev.stoker.model.Units;

/** Short forms for views that are tight for room. What comes back is safe to show. */
public final class Words {
    private static final int MODEL_COLUMNS = 28;

    private Words() {}

    /** Without the maker's name. */
    public static String model(Device device) {
        return Style.fit(
                Text.printable(device.model()).replaceFirst("^(NVIDIA|AMD) (GeForce )?(?!GPU$)", ""), MODEL_COLUMNS);
    }

    public static String wholeSeconds(long millis) {
        return millis < Units.SECOND ? "0s" : Units.duration(millis - millis % Units.SECOND);
    }
}
