package dev.stoker.service.hold;

import dev.stoker.model.StokerException;

/** The devices are taken, and the caller would not wait. */
public final class BusyException extends StokerException {
    private static final long serialVersionUID = 1L;

    public BusyException(String message) {
        super(message);
    }
}
