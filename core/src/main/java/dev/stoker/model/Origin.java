package dev.stoker.model;

/**
 * Where a job was submitted and the code it found there.
 *
 * @param runDirectory where its tasks run: {@code directory}, or the same place in a snapshot
 * @param commit of the git work tree, or empty
 * @param edited whether tracked files differed from that commit
 * @param codeDigest changes when the code does
 * @param edits a digest of the edits to tracked files; empty if there were none, or if it is unknown
 * @param conditions the submitter's nice value, cores and limits
 */
public record Origin(
        String directory,
        String runDirectory,
        int umask,
        String commit,
        boolean edited,
        String codeDigest,
        String edits,
        Conditions conditions) {
    private static final int COMMIT_DIGITS = 10;
    private static final int EDIT_DIGITS = 6;

    public Origin(String directory, String runDirectory, int umask, String commit, boolean edited, String codeDigest) {
        this(directory, runDirectory, umask, commit, edited, codeDigest, "");
    }

    public Origin(
            String directory,
            String runDirectory,
            int umask,
            String commit,
            boolean edited,
            String codeDigest,
            String edits) {
        this(directory, runDirectory, umask, commit, edited, codeDigest, edits, Conditions.UNKNOWN);
    }

    /** How an attempt names its code, such as {@code 1a2b3c4d5e+edits.6f7a8b}. */
    public static String version(String commit, String edits) {
        return start(commit, COMMIT_DIGITS) + (edits.isEmpty() ? "" : "+edits." + start(edits, EDIT_DIGITS));
    }

    /** Such as {@code 1a2b3c4d5e+edits}, or empty outside git. */
    public String codeVersion() {
        return commit.isEmpty() ? "" : start(commit, COMMIT_DIGITS) + (edited ? "+edits" : "");
    }

    /** The {@link #version} of the code that was submitted. */
    public String exactVersion() {
        return edits.isEmpty() ? codeVersion() : version(commit, edits);
    }

    /** For an attempt on a machine where git could not tell whether the code is still what was submitted. */
    public String uncheckedVersion() {
        return codeVersion() + "+unchecked";
    }

    /** An attempt's version for users. Edits keep their digest only if they are not those that were submitted. */
    public String shown(String version) {
        return version.equals(exactVersion()) ? codeVersion() : version;
    }

    public boolean isSnapshot() {
        return !directory.equals(runDirectory);
    }

    public Origin runningIn(String place) {
        return new Origin(directory, place, umask, commit, edited, codeDigest, edits, conditions);
    }

    public Origin under(Conditions value) {
        return new Origin(directory, runDirectory, umask, commit, edited, codeDigest, edits, value);
    }

    private static String start(String text, int most) {
        return text.substring(0, Math.min(most, text.length()));
    }
}
