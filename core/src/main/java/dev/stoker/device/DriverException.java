package dev.stoker.device;

import dev.stoker.model.StokerException;

/** A GPU driver is installed and does not work. */
public final class DriverException extends StokerException {
    private static final long serialVersionUID = 1L;

    public DriverException(String message) {
        super(message);
    }
}
