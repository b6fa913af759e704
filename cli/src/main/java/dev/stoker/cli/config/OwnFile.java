package dev.stoker.cli.config;

import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.CFunction;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** Reads a small file that can name commands, provided that only its user or root can have written it. */
final class OwnFile {
    private static final int MOST_BYTES = 64 * 1024;
    private static final int GROUP_WRITES = 0x10;
    private static final int OTHERS_WRITE = 0x2;
    private static final int GROUP_BYTES = 32;
    private static final int MEMBERS_OFFSET = 24;
    private static final int GROUP_BUFFER_BYTES = 16_384;

    private OwnFile() {}

    static byte[] read(Path path) {
        String name = OsPaths.text(path);
        try {
            requireOwner(name, (Integer) Files.getAttribute(path, "unix:uid", LinkOption.NOFOLLOW_LINKS));
            if (!Files.isRegularFile(path)) {
                throw new UsageException(name + " is not a regular file; remove it, or give --no-config");
            }
            // What is checked is the open file, whatever becomes of its name.
            try (Fd file = Fd.open(path, Fd.READ | Fd.NON_BLOCKING)) {
                requireOwner(name, (Integer) Files.getAttribute(file.path(), "unix:uid"));
                if (othersCanWrite(file.path())) {
                    throw new UsageException(name
                            + " is refused, because it can name commands and other users can write to it\nRun `chmod go-w "
                            + Shell.quote(name) + "`, or give --no-config.");
                }
                if (Files.size(file.path()) > MOST_BYTES) {
                    throw new UsageException(name + " is larger than 64 KiB, the limit for a file of settings");
                }
                return Files.readAllBytes(file.path());
            }
        } catch (IOException e) {
            throw new UsageException("cannot read " + name + ": " + Errno.words(e), e);
        }
    }

    private static void requireOwner(String name, int owner) {
        if (owner != Self.uid() && owner != 0) {
            throw new UsageException(name + " is refused, because it can name commands and belongs to "
                    + Machine.userName(owner) + "\nUse a copy of your own, or give --no-config.");
        }
    }

    private static boolean othersCanWrite(Path file) throws IOException {
        int mode = (Integer) Files.getAttribute(file, "unix:mode");
        return (mode & OTHERS_WRITE) != 0
                || ((mode & GROUP_WRITES) != 0
                        && (hasAccessList(file) || !isPrivateGroup((Integer) Files.getAttribute(file, "unix:gid"))));
    }

    /** With such a list, the group's bits are the limit for every user that the list names. */
    private static boolean hasAccessList(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            return CFunction.libc("getxattr")
                            .system(
                                    CFunction.string(arena, file.toString()),
                                    CFunction.string(arena, "system.posix_acl_access"),
                                    0,
                                    0)
                    > 0;
        }
    }

    /** Many systems give each user a group of their own, and let it write every new file. */
    private static boolean isPrivateGroup(int gid) {
        String user = Machine.userName(Self.uid());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = arena.allocate(GROUP_BYTES, Long.BYTES);
            MemorySegment found = arena.allocate(ValueLayout.JAVA_LONG);
            MemorySegment buffer = arena.allocate(GROUP_BUFFER_BYTES, Long.BYTES);
            CFunction.libc("getgrgid_r")
                    .call(gid, entry.address(), buffer.address(), GROUP_BUFFER_BYTES, found.address());
            if (found.get(ValueLayout.JAVA_LONG, 0) == 0
                    || !CFunction.stringAt(entry.get(ValueLayout.JAVA_LONG, 0)).equals(user)) {
                return false;
            }
            for (long at = entry.get(ValueLayout.JAVA_LONG, MEMBERS_OFFSET) - buffer.address();
                    at >= 0 && at < GROUP_BUFFER_BYTES;
                    at += Long.BYTES) {
                long member = buffer.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
                if (member == 0 || !CFunction.stringAt(member).equals(user)) {
                    return member == 0;
                }
            }
            return false;
        }
    }
}
