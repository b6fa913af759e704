package dev.stoker.service.home;

import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.source.directory.SharedFiles;
import dev.stoker.source.postgres.Address;
import dev.stoker.source.queue.Queue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * {@code STOKER_HOME}: one user's state and logs on one host.
 *
 * @param place the part that belongs to the queue in use: the directory itself, or a folder for a lab's queue
 */
public record Home(Path directory, Path place) {
    /** The lock that the background agent holds; the lock of a job has the job's id. */
    public static final long AGENT_LOCK = 0;

    /** Whoever runs a job's {@code --notify} command holds the lock that is the job's id above this. */
    static final long FIRST_NOTIFY_LOCK = 1L << 62;

    private static final int STICKY = 0x200;

    public Home(Path directory) {
        this(directory, directory);
    }

    Home forLab(Address address) {
        return new Home(directory, directory.resolve("lab-" + address.digest()));
    }

    public static Home of(Map<String, String> environment) {
        String host = Machine.host().replace('/', '_');
        String named = environment.getOrDefault("STOKER_HOME", "");
        if (!named.isEmpty()) {
            Path directory = OsPaths.of(named).normalize();
            Path existing = directory;
            while (!Files.exists(existing)) {
                existing = Objects.requireNonNull(existing.getParent());
            }
            // Two hosts must never share a queue.
            return new Home(Disk.isNetworked(existing) ? OsPaths.resolve(directory, host) : directory);
        }
        String state = environment.getOrDefault("XDG_STATE_HOME", "");
        String base = state.startsWith("/")
                ? state
                : environment.getOrDefault("HOME", System.getProperty("user.home")) + "/.local/state";
        return new Home(OsPaths.of(base + "/stoker/" + host));
    }

    /** Makes the home if need be. It holds environments, so it is the owner's alone. */
    public Home prepare() {
        try {
            Disk.privateDirectory(directory);
            if (!Files.getAttribute(directory, "unix:uid").equals(Self.uid())) {
                throw new StokerException(OsPaths.text(directory) + " belongs to another user; set STOKER_HOME to a"
                        + " directory of your own");
            }
            if (!Files.exists(directory.resolve("queue.db"))) {
                if (((Integer) Files.getAttribute(directory, "unix:mode") & STICKY) != 0) {
                    throw new StokerException(OsPaths.text(directory)
                            + " is shared by all users; set STOKER_HOME to a directory of your own");
                }
                Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
            }
            Disk.privateDirectory(place);
            return this;
        } catch (IOException e) {
            throw Errno.failure("use", directory, e);
        } catch (StorageException e) {
            throw new StokerException(e.getMessage() + "; set STOKER_HOME to a directory that you can write", e);
        }
    }

    public Queue.Layout queue() {
        return new Queue.Layout(place.resolve("queue.db"), place.resolve("logs"), place.resolve("bell"));
    }

    /** Changes when the queue's file is removed or replaced. */
    public Optional<Object> queueIdentity() {
        return Disk.attributes(queue().file()).map(BasicFileAttributes::fileKey);
    }

    /** The same for processes that share this home on this machine. A copy of the disk on another host gets another. */
    public String identity() {
        Path file = prepare().place.resolve("identity");
        if (Disk.attributes(file).isEmpty()) {
            SharedFiles.create(file, UUID.randomUUID().toString());
        }
        return Text.digest(Text.encode(Machine.host()
                + Disk.text(file).orElseThrow(() -> new StorageException("cannot read " + OsPaths.text(file)))));
    }

    public Path journals() {
        return Disk.privateDirectory(place.resolve("journals"));
    }

    public Path snapshots() {
        return place.resolve("snapshots");
    }

    Path ballast() {
        return directory.resolve("ballast");
    }

    Path lastGrant() {
        return directory.resolve("last-grant");
    }

    public Path agentLog() {
        return place.resolve("agent.log");
    }

    /** The named pipe on which the agent takes commands that are handed to it. */
    public Path requests() {
        return directory.resolve("requests");
    }

    public ByteLocks openLocks() {
        return ByteLocks.open(place.resolve("locks"));
    }
}
