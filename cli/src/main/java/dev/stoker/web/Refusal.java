package dev.stoker.web;

import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.service.hold.BusyException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A request that gets an error with this HTTP status. */
final class Refusal extends RuntimeException {
    static final int BAD_REQUEST = 400;
    static final int UNAUTHORISED = 401;
    static final int FORBIDDEN = 403;
    static final int NOT_FOUND = 404;
    static final int WRONG_METHOD = 405;
    static final int CONFLICT = 409;
    static final int TOO_LARGE = 413;
    static final int INTERNAL = 500;
    static final int UNAVAILABLE = 503;

    private static final long serialVersionUID = 1L;

    private final int status;

    Refusal(int status, @Nullable String message) {
        super(message);
        this.status = status;
    }

    /** Turns the failure to find a job or a task into a 404. */
    static <T> T found(Supplier<T> lookUp) {
        try {
            return lookUp.get();
        } catch (UsageException e) {
            throw new Refusal(NOT_FOUND, e.getMessage());
        }
    }

    static int statusOf(Throwable failure) {
        return switch (failure) {
            case Refusal refusal -> refusal.status;
            case UsageException _ -> BAD_REQUEST;
            case BusyException _ -> CONFLICT;
            case StokerException _ -> UNAVAILABLE;
            default -> INTERNAL;
        };
    }
}
