package dev.stoker.os;

import dev.stoker.model.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** This process's command line, as {@code ps} shows it. */
public final class ProcessTitle {
    /** Of {@code /proc/self/stat}, counted from the field after the name. */
    private static final int ARGUMENTS_FIELD = 45;

    private ProcessTitle() {}

    /** Overwrites a text in place with one that is no longer. Where the kernel forbids that, nothing changes. */
    public static void replace(String secret, String shown) {
        String stat = Disk.text(Path.of("/proc/self/stat")).orElse("");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
        String line = Disk.text(Path.of("/proc/self/cmdline")).orElse("");
        String padded = shown + " ".repeat(Text.encode(secret).length - Text.encode(shown).length);
        if (fields.length > ARGUMENTS_FIELD) {
            try (FileChannel memory = FileChannel.open(Path.of("/proc/self/mem"), StandardOpenOption.WRITE)) {
                memory.write(
                        ByteBuffer.wrap(Text.encode(line.replace(secret, padded))),
                        Long.parseLong(fields[ARGUMENTS_FIELD]));
            } catch (IOException e) {
                // The caller has warned of the risk.
            }
        }
    }
}
