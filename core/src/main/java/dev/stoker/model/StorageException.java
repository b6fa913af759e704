package dev.stoker.model;

/** A read or write failed in a way that can pass, such as a full disk. Agents pause and try again. */
public sealed class StorageException extends StokerException permits LockedException {
    private static final long serialVersionUID = 1L;

    public StorageException(String message) {
        super(message);
    }

    public StorageException(String message, Throwable cause) {
        super(message, cause);
    }
}
