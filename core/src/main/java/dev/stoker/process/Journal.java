package dev.stoker.process;

import dev.stoker.model.Attempt;
import dev.stoker.model.Outcome;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one line in which a keeper notes the last exit status: {@code VERSION ATTEMPT CODE stays|left}. It is written
 * in full before the keeper starts and only overwritten after that, so a full disk cannot lose a status.
 */
public record Journal(Path file) {
    public static final String DAMAGED = ".damaged";

    private static final int BYTES = 64;
    private static final Pattern LINE =
            Pattern.compile("1 (\\d{1,19}) (25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d|-) (stays|left) *\n");
    private static final Pattern NEWER = Pattern.compile("(?s)([2-9]|[1-9]\\d) \\d+ .*\n");

    public static Journal in(Path directory, long mark) {
        return new Journal(directory.resolve(Long.toHexString(mark)));
    }

    void create() {
        String line = "1 0 - stays";
        try (Fd out = Fd.open(file, Fd.WRITE | Fd.CREATE)) {
            int result = out.write(Text.encode(line + " ".repeat(BYTES - 1 - line.length()) + "\n"));
            Errno.check(result, "write " + OsPaths.text(file));
        }
    }

    /** What became of an attempt whose keeper is gone. A damaged journal is kept under another name. */
    public Outcome outcome(Attempt attempt) {
        String content = Disk.text(file).orElse(null);
        if (content != null && NEWER.matcher(content).matches()) {
            throw new StokerException(OsPaths.text(file) + " was written by a newer Stoker; upgrade this one");
        }
        boolean rebooted = !attempt.location().keeper().boot().equals(Machine.boot());
        Outcome outcome = interpret(content, attempt.id(), rebooted);
        if (content == null || LINE.matcher(content).matches()) {
            return outcome;
        }
        Path kept = file.resolveSibling(file.getFileName() + DAMAGED);
        try {
            Files.move(file, kept, StandardCopyOption.REPLACE_EXISTING);
        } catch (IOException e) {
            throw Errno.failure("set aside", file, e);
        }
        return new Outcome.Lost("its keeper's journal is damaged, and is kept as " + OsPaths.text(kept));
    }

    /** When an attempt ended: an exit when the keeper noted it, anything else when it was noticed. */
    public long endOf(Attempt attempt, Outcome outcome, long now) {
        return Disk.attributes(file)
                .filter(found -> outcome instanceof Outcome.Exited)
                .map(found ->
                        Math.max(attempt.startedAt(), found.lastModifiedTime().toMillis()))
                .orElse(now);
    }

    public void discard() {
        Disk.discard(file);
    }

    static Outcome interpret(@Nullable String content, long attempt, boolean rebooted) {
        Matcher line = LINE.matcher(content == null ? "" : content);
        if (line.matches()) {
            boolean ran = line.group(1).equals(Long.toString(attempt))
                    && !line.group(2).equals("-");
            int code = ran ? Integer.parseInt(line.group(2)) : 0;
            if (rebooted
                    && (code == Processes.SIGNALLED + Processes.TERM || code == Processes.SIGNALLED + Processes.HUP)) {
                return new Outcome.Lost("the machine shut down");
            }
            if (ran) {
                return new Outcome.Exited(code);
            }
            if (line.group(3).equals("left")) {
                return new Outcome.NotStarted();
            }
        }
        return new Outcome.Lost(rebooted ? "the machine restarted" : "its keeper was killed");
    }
}
