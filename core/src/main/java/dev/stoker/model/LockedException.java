package dev.stoker.model;

/** Another process keeps a lock for longer than the caller can wait. Nothing is wrong with the storage itself. */
public final class LockedException extends StorageException {
    private static final long serialVersionUID = 1L;

    public LockedException(String message, Throwable cause) {
        super(message, cause);
    }
}
