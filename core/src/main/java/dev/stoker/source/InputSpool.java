package dev.stoker.source;

import dev.stoker.model.Inputs;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Errno;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A job's lines and rows between being read and being stored, so that bad input is refused before anything runs and
 * slow input keeps no lock. Beyond a few megabytes they wait in a file that has no name.
 */
public final class InputSpool implements AutoCloseable {
    private static final int BLOCK_RECORDS = 256;
    private static final int BLOCK_CHARACTERS = 1 << 16;
    private static final long MEMORY_BYTES = 16 * Units.MIB;

    private final Supplier<Path> directory;
    private final Map<Inputs.Kind, NavigableMap<Integer, Supplier<byte[]>>> blocks = new EnumMap<>(Inputs.Kind.class);
    private final Map<Inputs.Kind, Integer> counts = new EnumMap<>(Inputs.Kind.class);
    private final MessageDigest digest = Text.sha256();
    private final List<String> pending = new ArrayList<>();
    private Inputs.Kind pendingKind = Inputs.Kind.LINES;
    private int pendingCharacters;
    private long bytesInMemory;
    private @Nullable FileChannel overflow;

    /** Receives a block as it is stored. */
    @FunctionalInterface
    public interface BlockSink {
        void accept(Inputs.Kind kind, int first, byte[] bytes);
    }

    public InputSpool(Supplier<Path> directory) {
        this.directory = directory;
    }

    public void add(Inputs.Kind kind, String record) {
        if (kind != pendingKind || pending.size() == BLOCK_RECORDS || pendingCharacters > BLOCK_CHARACTERS) {
            seal();
        }
        pendingKind = kind;
        pending.add(record);
        pendingCharacters += record.length();
    }

    public int count(Inputs.Kind kind) {
        return counts.getOrDefault(kind, 0) + (kind == pendingKind ? pending.size() : 0);
    }

    /** The same for the same records and {@code context}. Call it once, after the last record. */
    public String digest(String context) {
        seal();
        return Text.digest(digest.digest(Text.encode(context)));
    }

    public Inputs inputs() {
        seal();
        return InputBlock.reader((kind, position) -> {
            Map.Entry<Integer, Supplier<byte[]>> block =
                    Objects.requireNonNull(blocksOf(kind).floorEntry(position));
            return InputBlock.decode(kind, block.getKey(), block.getValue().get());
        });
    }

    /** Whether the stored records are these. */
    public boolean isSameAs(Inputs stored) {
        Inputs own = inputs();
        return counts.entrySet().stream()
                .allMatch(count -> IntStream.range(0, count.getValue())
                        .allMatch(position ->
                                own.get(count.getKey(), position).equals(stored.get(count.getKey(), position))));
    }

    public void forEachBlock(BlockSink sink) {
        seal();
        blocks.forEach((kind, ofKind) -> ofKind.forEach((first, bytes) -> sink.accept(kind, first, bytes.get())));
    }

    @Override
    public void close() {
        try {
            if (overflow != null) {
                overflow.close();
            }
        } catch (IOException e) {
            throw Errno.failure("close the spool in", directory.get(), e);
        }
    }

    private NavigableMap<Integer, Supplier<byte[]>> blocksOf(Inputs.Kind kind) {
        return blocks.computeIfAbsent(kind, _ -> new TreeMap<>());
    }

    private void seal() {
        if (pending.isEmpty()) {
            return;
        }
        int first = counts.getOrDefault(pendingKind, 0);
        byte[] bytes = new InputBlock(pendingKind, first, pending).encode();
        digest.update(bytes);
        bytesInMemory += bytes.length;
        blocksOf(pendingKind).put(first, bytesInMemory <= MEMORY_BYTES ? () -> bytes : spill(bytes));
        counts.put(pendingKind, first + pending.size());
        pending.clear();
        pendingCharacters = 0;
    }

    private Supplier<byte[]> spill(byte[] bytes) {
        try {
            FileChannel file = overflow != null
                    ? overflow
                    : FileChannel.open(
                            directory.get().resolve("spool-" + UUID.randomUUID()),
                            StandardOpenOption.CREATE_NEW,
                            StandardOpenOption.READ,
                            StandardOpenOption.WRITE,
                            StandardOpenOption.DELETE_ON_CLOSE);
            overflow = file;
            long offset = file.position();
            int length = bytes.length;
            Channels.newOutputStream(file).write(bytes);
            return () -> readBack(file, offset, length);
        } catch (IOException e) {
            throw Errno.failure("spool the input in", directory.get(), e);
        }
    }

    private byte[] readBack(FileChannel file, long offset, int length) {
        try {
            return Channels.newInputStream(file.position(offset)).readNBytes(length);
        } catch (IOException e) {
            throw Errno.failure("read the spool in", directory.get(), e);
        }
    }
}
