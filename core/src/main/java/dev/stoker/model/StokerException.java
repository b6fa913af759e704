package dev.stoker.model;

/** Stoker cannot go on, through no fault of the input. */
public class StokerException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public StokerException(String message) {
        super(message);
    }

    public StokerException(String message, Throwable cause) {
        super(message, cause);
    }
}
