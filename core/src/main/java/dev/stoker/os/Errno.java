package dev.stoker.os;

import dev.stoker.model.StorageException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;

/** Linux error numbers, and errors in the system's own words. */
public final class Errno {
    public static final int ESRCH = 3;
    public static final int EINTR = 4;
    public static final int EAGAIN = 11;
    public static final int EACCES = 13;

    private Errno() {}

    public static String words(int errno) {
        return CFunction.stringAt(CFunction.libc("strerror").call(Math.abs(errno)));
    }

    public static String words(IOException e) {
        return switch (e) {
            case NoSuchFileException _ -> "No such file or directory";
            case AccessDeniedException _ -> "Permission denied";
            case FileAlreadyExistsException _ -> "File exists";
            case NotDirectoryException _ -> "Not a directory";
            case FileSystemException failure when failure.getReason() != null -> failure.getReason();
            default -> String.valueOf(e.getMessage());
        };
    }

    public static StorageException failure(String action, Path path, IOException cause) {
        return new StorageException("cannot " + action + " " + OsPaths.text(path) + ": " + words(cause), cause);
    }

    /** Returns a result that is not an error. */
    public static int check(int result, String action) {
        if (result < 0) {
            throw new StorageException("cannot " + action + ": " + words(result));
        }
        return result;
    }
}
