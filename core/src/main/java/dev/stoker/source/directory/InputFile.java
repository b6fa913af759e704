package dev.stoker.source.directory;

import dev.stoker.model.Inputs;
import dev.stoker.model.StokerException;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.source.InputBlock;
import dev.stoker.source.InputSpool;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;

/** A job's lines and rows in one file: each block follows its kind, its first position and its length. */
final class InputFile {
    private static final int HEADER_BYTES = 9;

    private InputFile() {}

    private record Place(long offset, int length) {}

    /** The name comes from the content, so machines that race write the same. */
    static void write(Path file, InputSpool spool) {
        Path draft = file.resolveSibling(".draft-" + UUID.randomUUID());
        try (FileChannel channel = SharedFiles.openNew(draft)) {
            OutputStream out = Channels.newOutputStream(channel);
            spool.forEachBlock((kind, first, bytes) -> {
                try {
                    out.write(ByteBuffer.allocate(HEADER_BYTES)
                            .put((byte) kind.name().charAt(0))
                            .putInt(first)
                            .putInt(bytes.length)
                            .array());
                    out.write(bytes);
                } catch (IOException e) {
                    throw Errno.failure("write", file, e);
                }
            });
            channel.force(false);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw Errno.failure("write", file, e);
        } finally {
            Disk.discard(draft);
        }
    }

    static Inputs open(Path file) {
        Map<Character, NavigableMap<Integer, Place>> places = new HashMap<>();
        return InputBlock.reader((kind, position) -> {
            try (FileChannel in = FileChannel.open(file, StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS)) {
                if (places.isEmpty()) {
                    places.putAll(index(in));
                }
                Map.Entry<Integer, Place> block = places.getOrDefault(
                                kind.name().charAt(0), new TreeMap<>())
                        .floorEntry(position);
                if (block == null) {
                    throw new StokerException(OsPaths.text(file) + " is damaged; start the job in a new directory");
                }
                return InputBlock.decode(kind, block.getKey(), read(in, block.getValue()));
            } catch (IOException e) {
                throw Errno.failure("read", file, e);
            }
        });
    }

    private static Map<Character, NavigableMap<Integer, Place>> index(FileChannel in) throws IOException {
        Map<Character, NavigableMap<Integer, Place>> places = new HashMap<>();
        long offset = 0;
        while (offset < in.size()) {
            ByteBuffer header = ByteBuffer.wrap(read(in, new Place(offset, HEADER_BYTES)));
            Place place = new Place(offset + HEADER_BYTES, Math.max(0, header.getInt(5)));
            places.computeIfAbsent((char) header.get(0), kind -> new TreeMap<>())
                    .put(header.getInt(1), place);
            offset = place.offset + place.length;
        }
        return places;
    }

    private static byte[] read(FileChannel in, Place place) throws IOException {
        byte[] bytes = Channels.newInputStream(in.position(place.offset)).readNBytes(place.length);
        if (bytes.length < place.length) {
            throw new IOException("it is cut short");
        }
        return bytes;
    }
}
