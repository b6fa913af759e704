package dev.stoker.code;

import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads a git work tree with plumbing commands, which change neither the index nor any branch. */
public record Git(Path program, Path root, Map<String, String> environment) {
    private static final long DEADLINE = 2 * Units.MINUTE;

    /** A commit, and the patch from it to the tracked files. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Version(String commit, byte[] patch) {
        /** A digest of the patch, or empty if there is none. */
        public String edits() {
            return patch.length == 0 ? "" : Text.digest(patch);
        }
    }

    /** The work tree that holds the directory. */
    public static Optional<Git> around(Path directory, Map<String, String> environment) {
        for (Path root = directory; root != null; root = root.getParent()) {
            if (Files.exists(root.resolve(".git"))) {
                Path found = root;
                Map<String, String> own = new HashMap<>(environment);
                // Inside a hook, these would point git at another tree.
                own.keySet().removeAll(Set.of("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"));
                own.put("GIT_OPTIONAL_LOCKS", "0");
                return OsPaths.program("git", environment, directory).map(program -> new Git(program, found, own));
            }
        }
        return Optional.empty();
    }

    /** The commit that is checked out, and how tracked files differ from it. Nothing if git cannot tell. */
    public Optional<Version> version() {
        Captured head = run("rev-parse", "--verify", "--quiet", "HEAD");
        if (!head.succeeded()) {
            return Optional.empty();
        }
        String commit = head.text().strip();
        Captured diff = run("diff-index", "-p", "--no-ext-diff", "--no-textconv", commit, "--");
        return diff.succeeded() ? Optional.of(new Version(commit, diff.stdout())) : Optional.empty();
    }

    private Captured run(String... arguments) {
        List<String> command = new ArrayList<>(List.of(OsPaths.text(program), "-C", OsPaths.text(root)));
        command.addAll(List.of(arguments));
        return Captured.run(command, environment, DEADLINE);
    }

    /** Paths relative to the root, from {@code git ls-files}. */
    public List<String> files(String... selection) {
        Captured listing = run(
                Stream.concat(Stream.of("ls-files", "-z"), Stream.of(selection)).toArray(String[]::new));
        if (!listing.succeeded()) {
            throw new UsageException("git cannot list " + OsPaths.text(root) + ": " + listing.complaint());
        }
        return Text.splitAtNul(listing.stdout());
    }
}
