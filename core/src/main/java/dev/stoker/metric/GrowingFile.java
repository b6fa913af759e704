package dev.stoker.metric;

import dev.stoker.model.Text;
import dev.stoker.process.LogFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.function.BooleanSupplier;

/** A file that is read once, as it grows, in pieces that end at a line feed, a carriage return or a backspace. */
final class GrowingFile {
    static final int LONGEST_PIECE = 64 * 1024;
    private static final int BLOCK = 256 * 1024;
    private static final int REMEMBERED = 256;

    private final LogFile file;
    private final Pieces pieces;
    private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
    private byte[] lastBytes = {};
    private long position;
    private boolean rewritten;

    interface Pieces {
        /** {@code text} may be empty. Unless it ends its line, the next piece is drawn over it. */
        void take(String text, boolean endsLine);
    }

    GrowingFile(LogFile file, Pieces pieces) {
        this.file = file;
        this.pieces = pieces;
    }

    /** Whether what had been read was seen to change. */
    boolean wasRewritten() {
        return rewritten;
    }

    /** Says whether it got to the end. Text without a line end counts only if the file is {@code complete}. */
    boolean read(boolean complete, BooleanSupplier giveUp) throws IOException {
        try (LogFile.Reader reader = file.open()) {
            if (!Arrays.equals(lastBytes, reader.read(position - lastBytes.length, position))) {
                rewritten = true;
                position = 0;
                lastBytes = new byte[0];
                pending.reset();
            }
            long size = reader.size();
            while (position < size) {
                byte[] block = reader.read(position, Math.min(size, position + BLOCK));
                if (block.length == 0) {
                    break;
                }
                if (!split(block, giveUp)) {
                    return false;
                }
                position += block.length;
                lastBytes = Arrays.copyOfRange(block, Math.max(0, block.length - REMEMBERED), block.length);
            }
        } catch (NoSuchFileException e) {
            // The task has written nothing yet.
        }
        if (complete) {
            emit(true);
        }
        return true;
    }

    private boolean split(byte[] block, BooleanSupplier giveUp) {
        int start = 0;
        for (int i = 0; i < block.length; i++) {
            byte next = block[i];
            int length = pending.size() + i - start;
            // An endless line is cut after a comma if there is one, where that splits no value from its name.
            boolean tooLong = length >= LONGEST_PIECE
                    && ((next == ' ' && i > 0 && block[i - 1] == ',') || length >= 2 * LONGEST_PIECE);
            if (next == '\n' || next == '\r' || next == '\b' || tooLong) {
                if (giveUp.getAsBoolean()) {
                    return false;
                }
                pending.write(block, start, i - start);
                emit(next == '\n' || tooLong);
                start = tooLong && next > ' ' ? i : i + 1;
            }
        }
        pending.write(block, start, block.length - start);
        return true;
    }

    private void emit(boolean endsLine) {
        String text = Text.decode(pending.toByteArray());
        pending.reset();
        pieces.take(text, endsLine);
    }
}
