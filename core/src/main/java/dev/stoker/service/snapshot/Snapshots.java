package dev.stoker.service.snapshot;

import dev.stoker.code.Git;
import dev.stoker.model.Origin;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Frozen copies of a git work tree. Code is copied; what git ignores, and large untracked files, are linked. */
public final class Snapshots {
    private static final long LARGEST_UNTRACKED = 32 * Units.MIB;
    private static final String TREE = "tree";
    private static final String FROZEN = "frozen";
    private static final String CACHE = "__pycache__";

    private Snapshots() {}

    /** Returns the origin with its tasks running at the same place in a new copy. */
    public static Origin freeze(Workspace workspace, Origin origin) {
        Path directory = OsPaths.of(origin.directory());
        Git git = Git.around(directory, workspace.environment())
                .orElseThrow(() -> new UsageException(
                        "--snapshot needs git and a git work tree, and " + origin.directory() + " is not in one"));
        Path home = workspace.home().prepare().directory();
        Path snapshot = workspace
                .home()
                .snapshots()
                .resolve(UUID.randomUUID().toString().substring(0, 13));
        Path tree = Disk.privateDirectory(snapshot.resolve(TREE));
        try {
            copy(git, tree, home.toRealPath());
            Path place = tree.resolve(git.root().relativize(directory));
            if (!Files.isDirectory(place)) {
                Files.createDirectories(place);
            }
            Files.createFile(snapshot.resolve(FROZEN));
            return origin.runningIn(OsPaths.text(place));
        } catch (IOException e) {
            Disk.removeTree(snapshot);
            throw Errno.failure("copy the work tree to", snapshot, e);
        } catch (RuntimeException e) {
            Disk.removeTree(snapshot);
            throw e;
        }
    }

    /** Removes a snapshot that was made for a command which was then refused. */
    public static void discard(Home home, Origin origin) {
        of(home, origin).ifPresent(Disk::removeTree);
    }

    /** The folder of the snapshot that a job runs in. */
    public static Optional<Path> of(Home home, Origin origin) {
        Path place = OsPaths.of(origin.runDirectory());
        return origin.isSnapshot() && place.startsWith(home.snapshots())
                ? Optional.of(home.snapshots()
                        .resolve(home.snapshots().relativize(place).getName(0)))
                : Optional.empty();
    }

    /** How the work tree differs from a job's snapshot, if the job has one and it does. */
    public static Optional<String> difference(Workspace workspace, Origin origin) {
        Git git = origin.isSnapshot()
                ? Git.around(OsPaths.of(origin.directory()), workspace.environment())
                        .orElse(null)
                : null;
        if (git == null) {
            return Optional.empty();
        }
        try {
            List<String> files = of(workspace.home(), origin)
                    .map(snapshot -> snapshot.resolve(TREE))
                    .filter(Files::isDirectory)
                    .map(tree -> differingFiles(git, tree))
                    .orElse(List.of());
            if (!files.isEmpty()) {
                return Optional.of("has since changed in " + Text.printable(files.getFirst())
                        + (files.size() > 1 ? " and " + Text.count(files.size() - 1, "other file") : ""));
            }
            // In a lab the snapshot may be on another machine, and a file that git no longer lists shows only here.
            return git.version()
                    .map(now -> Origin.version(now.commit(), now.edits()))
                    .filter(now -> !now.equals(origin.exactVersion())
                            && !(origin.edits().isEmpty() && now.startsWith(origin.codeVersion() + ".")))
                    .map(now -> "is now at " + now);
        } catch (UsageException | StorageException e) {
            return Optional.of("cannot be compared with it (" + e.getMessage() + ")");
        }
    }

    /** New untracked files are left out, since they are mostly output. */
    private static List<String> differingFiles(Git git, Path tree) {
        Stream<String> copied = git.files("--others", "--exclude-standard").stream()
                .filter(name -> Files.exists(OsPaths.resolve(tree, name)));
        List<String> found = new ArrayList<>();
        Stream.concat(git.files("--cached").stream(), copied).distinct().forEach(name -> {
            Path own = OsPaths.resolve(git.root(), name);
            Path copy = OsPaths.resolve(tree, name);
            if (Files.isDirectory(copy, LinkOption.NOFOLLOW_LINKS) && Files.exists(own.resolve(".git"))) {
                differingFiles(new Git(git.program(), own, git.environment()), copy)
                        .forEach(inner -> found.add(name.replaceFirst("/$", "") + "/" + inner));
            } else if (differs(own, copy)) {
                found.add(name);
            }
        });
        return found;
    }

    private static boolean differs(Path own, Path copy) {
        BasicFileAttributes one = Disk.attributes(own).orElse(null);
        BasicFileAttributes other = Disk.attributes(copy).orElse(null);
        if (one == null || other == null) {
            return one != null || other != null;
        }
        try {
            return one.isRegularFile()
                    && other.isRegularFile()
                    && (one.size() != other.size()
                            || (!one.lastModifiedTime().equals(other.lastModifiedTime())
                                    && Files.mismatch(own, copy) >= 0));
        } catch (IOException e) {
            throw Errno.failure("read", own, e);
        }
    }

    /** Whether tasks have written files into the snapshot. */
    public static boolean hasOutputs(Path snapshot) {
        return Disk.attributes(snapshot.resolve(FROZEN)).isPresent()
                && changedAfter(snapshot.resolve(TREE), changeTime(snapshot.resolve(FROZEN)));
    }

    private static boolean changedAfter(Path path, FileTime frozen) {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            return !path.endsWith(CACHE) && Disk.list(path).stream().anyMatch(entry -> changedAfter(entry, frozen));
        }
        return changeTime(path).compareTo(frozen) > 0;
    }

    /** Unlike the time of modification, a copy or a move cannot keep this one old. */
    private static FileTime changeTime(Path path) {
        try {
            return (FileTime) Files.getAttribute(path, "unix:ctime", LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            throw Errno.failure("examine", path, e);
        }
    }

    private static void copy(Git git, Path tree, Path home) throws IOException {
        Set<String> tracked = new LinkedHashSet<>(git.files("--cached"));
        Set<String> names = new LinkedHashSet<>(tracked);
        names.addAll(git.files("--others", "--exclude-standard"));
        for (String name : names) {
            Path from = OsPaths.resolve(git.root(), name);
            Path to = OsPaths.resolve(tree, name);
            BasicFileAttributes file = Disk.attributes(from).orElse(null);
            if (file == null || from.startsWith(home) || !prepareParent(tree, to)) {
                continue;
            }
            if (file.isDirectory() && Files.exists(from.resolve(".git"))) {
                copy(new Git(git.program(), from, git.environment()), Files.createDirectories(to), home);
            } else if (file.isSymbolicLink()) {
                // A link that leaves the tree must still arrive where it did.
                Path target = Files.readSymbolicLink(from);
                Path reached = from.resolveSibling(target);
                Files.createSymbolicLink(to, reached.normalize().startsWith(git.root()) ? target : reached);
            } else if (file.size() > LARGEST_UNTRACKED && !tracked.contains(name)) {
                Files.createSymbolicLink(to, from);
            } else if (!file.isOther()) {
                Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
        for (String name : git.files("--others", "--ignored", "--exclude-standard", "--directory")) {
            Path to = OsPaths.resolve(tree, name);
            if (!to.endsWith(CACHE) && Disk.attributes(to).isEmpty() && prepareParent(tree, to)) {
                Files.createSymbolicLink(to, OsPaths.resolve(git.root(), name));
            }
        }
        for (String name : git.files("--others", "--exclude-standard", "--directory")) {
            copyFolders(OsPaths.resolve(git.root(), name), OsPaths.resolve(tree, name), tree, home);
        }
    }

    /** Git lists no empty folder, yet tasks expect to write into those that were made for them. */
    private static void copyFolders(Path from, Path to, Path tree, Path home) throws IOException {
        if (Files.isDirectory(from, LinkOption.NOFOLLOW_LINKS)
                && Files.isReadable(from)
                && !from.startsWith(home)
                && !from.endsWith(".git")
                && !from.endsWith(CACHE)
                && !Files.isSymbolicLink(to)
                && prepareParent(tree, to)) {
            Files.createDirectories(to);
            for (Path entry : Disk.list(from)) {
                copyFolders(entry, to.resolve(entry.getFileName()), tree, home);
            }
        }
    }

    /** False if the way leads through a link, and so back into the user's own files. */
    private static boolean prepareParent(Path tree, Path file) throws IOException {
        for (Path parent = file.getParent(); parent != null && !parent.equals(tree); parent = parent.getParent()) {
            if (Files.isSymbolicLink(parent)) {
                return false;
            }
        }
        Files.createDirectories(Objects.requireNonNull(file.getParent()));
        return true;
    }
}
