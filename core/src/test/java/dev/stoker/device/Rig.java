package dev.stoker.device;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A make-believe machine's GPUs, as far as all vendors have them in common. */
interface Rig {
    void addCard(int index, String model, long mebibytes);

    void setReadings(int index, long usedMebibytes, long percent, long celsius, long watts);

    void makeReadingsUnknown(int index);

    void addProcess(int index, long pid, long mebibytes);

    /** Lists a process under a pid that means nothing here, as a driver does in a container. */
    void addForeignProcess(int index, long mebibytes);

    void lose(int index);

    static void write(Path file, Object value) {
        try {
            Files.createDirectories(file.getParent());
            Files.writeString(file, value + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
