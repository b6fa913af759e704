package dev.stoker.api;

import org.jspecify.annotations.Nullable;

/** Stoker cannot go on, through no fault of the arguments: a failing driver, a full disk, a damaged queue. */
public sealed class StokerException extends RuntimeException permits TaskFailedException {
    private static final long serialVersionUID = 1L;

    StokerException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
