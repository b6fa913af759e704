package dev.stoker.simulation;

import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Files and pipes are real. These give them owners and simulated times, and let faults fall before and after a write. */
public final class FileStandIns {
    private static final String FD = "dev.stoker.os.Fd";
    private static final String SHARED = "dev.stoker.source.directory.SharedFiles";

    private FileStandIns() {}

    @Replaces(FD)
    public static Fd open(Path path, int flags) {
        return owned(() -> Fd.open(path, flags));
    }

    @Replaces(FD)
    public static @Nullable Fd tryOpen(Path path, int flags) {
        return owned(() -> Fd.tryOpen(path, flags));
    }

    @Replaces(FD)
    public static Fd.Pipe pipe(int flags) {
        SimProcess self = World.current().self();
        Fd.Pipe pipe = Fd.pipe(flags);
        return new Fd.Pipe(self.own(pipe.reader()), self.own(pipe.writer()));
    }

    @Replaces(FD)
    public static int write(Fd fd, byte[] bytes) {
        World.current().exposed("a write");
        return fd.write(bytes);
    }

    @Replaces(FD)
    public static int overwrite(Fd fd, byte[] bytes) {
        World.current().exposed("a post on the board");
        int result = fd.overwrite(bytes);
        Disk.stamp(fd.path(), JdkStandIns.currentTimeMillis());
        return result;
    }

    @Replaces(FD)
    public static boolean tryLock(Fd fd, boolean exclusive) {
        World.current().exposed("a lock on the board");
        return fd.tryLock(exclusive);
    }

    @Replaces("dev.stoker.os.Disk")
    public static boolean discard(Path path) {
        World.current().exposed("removing a file");
        return Disk.discard(path);
    }

    @Replaces("dev.stoker.os.Disk")
    public static List<Path> list(Path directory) {
        return Disk.list(directory).stream().sorted().toList();
    }

    /** On NFS, a link whose reply was lost is sent again, and then fails although it was made. */
    @Replaces("java.nio.file.Files")
    public static Path createLink(Path link, Path draft) throws IOException {
        World world = World.current();
        world.exposed("a shared file");
        world.mayFail("write refused", "a shared file");
        Disk.stamp(draft, World.EPOCH + world.now());
        Files.createLink(link, draft);
        world.guarantees.written(link);
        world.mayFail("reply lost", "a shared file");
        if (world.oneIn(world.faultOdds)) {
            world.note("link repeated", link.getFileName());
            throw new FileAlreadyExistsException(link.toString());
        }
        return link;
    }

    @Replaces(SHARED)
    public static void overwrite(Path heartbeat, String content) {
        World.current().exposed("a renewal");
        World.current().mayFail("write refused", "a renewal");
        try (Fd file = Fd.open(heartbeat, Fd.WRITE)) {
            file.overwrite(Text.encode(content));
        }
        Disk.stamp(heartbeat, World.EPOCH + World.current().now());
    }

    private static @Nullable Fd owned(Supplier<@Nullable Fd> opener) {
        SimProcess self = World.current() == null || World.current().strand() == null
                ? null
                : World.current().self();
        Fd fd = opener.get();
        return self == null || fd == null ? fd : self.own(fd);
    }
}
