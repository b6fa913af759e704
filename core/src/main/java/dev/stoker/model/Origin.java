package dev.stoker.model;

/**
 * Where a job was submitted and the code it found there.
 *
 * @param runDirectory where its tasks run: {@code directory}, or the same place in a snapshot
 * @param commit of the git work tree, or empty
 * @param edited whether tracked files differed from that commit
 * @param codeDigest changes when the code does
 */
public record Origin(
        String directory, String runDirectory, int umask, String commit, boolean edited, String codeDigest) {
    /** Such as {@code 1a2b3c4d5e+edits}, or empty outside git. */
    public String codeVersion() {
        return commit.isEmpty() ? "" : commit.substring(0, Math.min(10, commit.length())) + (edited ? "+edits" : "");
    }

    public boolean isSnapshot() {
        return !directory.equals(runDirectory);
    }

    public Origin runningIn(String place) {
        return new Origin(directory, place, umask, commit, edited, codeDigest);
    }
}
