package dev.stoker.source.directory;

import dev.stoker.model.Limits;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** File operations that mean the same to every machine that mounts a directory. None follows a link. */
public final class SharedFiles {
    private static final Pattern OBJECT_STORE =
            Pattern.compile("s3fs|gcsfuse|hdfs|fuse_dfs|goofys|geesefs|mountpoint-s3|rclone|blobfuse|ossfs");
    private static final Set<String> NO_LINKS =
            Set.of("Operation not permitted", "Operation not supported", "Function not implemented");

    private SharedFiles() {}

    /** Creates a file whole unless its name is taken, and says whether the file there has this content. */
    public static boolean create(Path file, String content) {
        Path draft = file.resolveSibling(".draft-" + UUID.randomUUID());
        try {
            writeNew(draft, content);
            try {
                Files.createLink(file, draft);
            } catch (FileSystemException e) {
                if (!NO_LINKS.contains(String.valueOf(e.getReason()))) {
                    throw e;
                }
                writeNew(file, content);
            }
            return true;
        } catch (FileAlreadyExistsException e) {
            // On NFS a link can fail although it was made, when its reply is lost.
            return hasTwoNames(draft) || read(file).filter(content::equals).isPresent();
        } catch (IOException e) {
            throw Errno.failure("create", file, e);
        } finally {
            Disk.discard(draft);
        }
    }

    /** Nothing if there is no such file. Any other failure is a {@link StorageException}, since it may pass. */
    public static Optional<String> read(Path file) {
        try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            return Optional.of(Text.decode(in.readNBytes(4 * Limits.JSON_BYTES)));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            if (Files.isSymbolicLink(file)) {
                return Optional.of("");
            }
            throw Errno.failure("read", file, e);
        }
    }

    /** Unlike {@link Disk#attributes}, it does not take an error for absence. */
    static boolean exists(Path file) {
        try {
            Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            return true;
        } catch (NoSuchFileException e) {
            return false;
        } catch (IOException e) {
            throw Errno.failure("examine", file, e);
        }
    }

    /** Overwrites a file from its start, and waits until other machines can see that. */
    static void overwrite(Path file, String content) {
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            Channels.newOutputStream(out).write(Text.encode(content));
            out.force(false);
        } catch (IOException e) {
            throw Errno.failure("write", file, e);
        }
    }

    /** Puts a whole file in the place of another, or of none. */
    static void replace(Path file, String content) {
        Path draft = file.resolveSibling(".draft-" + UUID.randomUUID());
        try {
            writeNew(draft, content);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Disk.discard(draft);
            throw Errno.failure("write", file, e);
        }
    }

    /** For a file that only this process writes, since machines can overwrite each other's additions. */
    static void append(Path file, String content) {
        if (!exists(file)) {
            create(file, "");
        }
        try {
            Files.write(file, Text.encode(content), StandardOpenOption.APPEND, LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            throw Errno.failure("write", file, e);
        }
    }

    /** Makes a folder that only its owner can write, unless it is there. A missing parent may be a lost mount. */
    public static Path folder(Path path) {
        try {
            if (!Files.isDirectory(refuseLink(path))) {
                Files.createDirectory(
                        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
            }
        } catch (IOException e) {
            // Another machine may have made it, which this one's cache can hide for a while.
            if (!(e instanceof FileAlreadyExistsException) || Files.isRegularFile(path)) {
                throw Errno.failure("create", path, e);
            }
        }
        return path;
    }

    static Path folderWithParents(Path path) {
        Path parent = path.getParent();
        if (parent != null && !Files.isDirectory(parent)) {
            folderWithParents(parent);
        }
        return folder(path);
    }

    public static List<String> names(Path folder) {
        return Disk.list(refuseLink(folder)).stream()
                .map(entry -> String.valueOf(entry.getFileName()))
                .toList();
    }

    static Path refuseLink(Path path) {
        if (Files.isSymbolicLink(path)) {
            throw new StokerException(
                    OsPaths.text(path) + " is a link, and Stoker follows none in a shared directory; remove it");
        }
        return path;
    }

    /** Refuses a file system without exclusive creation, and warns of one that only pretends to have it. */
    public static void check(Path directory, Consumer<String> warnings) {
        objectStore(Disk.text(Path.of("/proc/self/mountinfo")).orElse(""), OsPaths.text(directory))
                .ifPresent(kind -> warnings.accept("warning: " + OsPaths.text(directory) + " is on " + kind
                        + ", where two machines can both create one file; a task may run twice"));
        Path probe = directory.resolve(".probe-" + UUID.randomUUID());
        try {
            if (!create(probe, "first") || create(probe, "second")) {
                throw new StokerException("the file system of " + OsPaths.text(directory)
                        + " does not give exclusive creation; use a directory on NFS, Lustre or the like");
            }
        } finally {
            Disk.discard(probe);
        }
    }

    static Optional<String> objectStore(String mountInfo, String directory) {
        String description = "";
        int longest = -1;
        for (String line : mountInfo.lines().toList()) {
            String[] fields = line.split(" ", -1);
            int dash = List.of(fields).indexOf("-");
            String point = dash < 5 ? "?" : fields[4].replace("\\040", " ").replaceFirst("/$", "");
            if (dash + 2 < fields.length && (directory + "/").startsWith(point + "/") && point.length() >= longest) {
                longest = point.length();
                // The source of a plain disk is a device, whose name means nothing.
                description = fields[dash + 1] + " "
                        + (fields[dash + 1].startsWith("fuse") ? fields[dash + 2].replaceFirst("^/.*", "") : "");
            }
        }
        return OBJECT_STORE
                .matcher(description)
                .results()
                .findFirst()
                .map(found -> found.group().replace("fuse_dfs", "hdfs"));
    }

    static FileChannel openNew(Path file) throws IOException {
        return FileChannel.open(
                file,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-r--r--")));
    }

    private static void writeNew(Path file, String content) throws IOException {
        try (OutputStream out = Channels.newOutputStream(openNew(file))) {
            out.write(Text.encode(content));
        }
    }

    private static boolean hasTwoNames(Path draft) {
        try {
            return Files.getAttribute(draft, "unix:nlink").equals(2);
        } catch (IOException e) {
            return false;
        }
    }
}
