package dev.stoker.history;

import dev.stoker.json.Json;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The readings of a machine's GPUs: a file of fixed size for each, with a line of JSON and then the {@link Ring}s.
 * The line says until when the file has been written, so that processes which watch the same GPU count no time twice.
 * Where a GPU tells its busy SMs, the rings follow a second time for those, beyond what Stoker 0.1.0 reads.
 */
public final class History {
    static final int VERSION = 1;
    static final int HEADER_BYTES = 1024;

    private static final long SMS_OFFSET = HEADER_BYTES + Ring.allSlices() * Slice.BYTES;
    private static final String SUFFIX = ".gpu";

    private final Path directory;

    public History(Path directory) {
        this.directory = directory;
    }

    /** False if another process is writing, and nothing was stored. A file of a newer Stoker is left alone. */
    public boolean append(Map<Series.Gpu, List<Observation>> observations) {
        try {
            if (!Files.isDirectory(directory)) {
                // Not its parents: a home that was removed stays removed.
                Files.createDirectory(directory);
            }
            try (ByteLocks lock = ByteLocks.open(directory.resolve("lock"))) {
                if (!lock.tryLock(0)) {
                    return false;
                }
                for (Map.Entry<Series.Gpu, List<Observation>> entry : observations.entrySet()) {
                    append(entry.getKey(), entry.getValue());
                }
                return true;
            }
        } catch (FileAlreadyExistsException e) {
            return false;
        } catch (IOException e) {
            throw Errno.failure("write", directory, e);
        }
    }

    /** The GPUs that were seen since then, at the finest resolution that goes back so far. */
    public List<Series> read(long since, long now) {
        Ring ring = Ring.reaching(now - since);
        List<Series> found = new ArrayList<>();
        for (Path path : files()) {
            try (FileChannel file = FileChannel.open(path)) {
                Header header = Header.read(file);
                if (header != null && header.gpu == null) {
                    throw new StokerException(
                            "the GPU history in " + OsPaths.text(path) + " is from a newer Stoker; upgrade this one");
                }
                if (header != null && header.gpu != null && header.until > since) {
                    found.add(new Series(
                            header.gpu,
                            ring.step,
                            slices(file, ring, Math.clamp(since, now - ring.reach(), now), now)));
                }
            } catch (IOException e) {
                throw Errno.failure("read", path, e);
            }
        }
        return found;
    }

    /** Removes the files of GPUs that have been gone for longer than any ring reaches. */
    public void forgetOld(long now) {
        for (Path path : files()) {
            if (Disk.attributes(path)
                    .filter(file -> now - file.lastModifiedTime().toMillis() > Ring.COARSE.reach())
                    .isPresent()) {
                Disk.discard(path);
            }
        }
    }

    private List<Path> files() {
        return Disk.list(directory).stream()
                .filter(path -> path.toString().endsWith(SUFFIX))
                .toList();
    }

    private void append(Series.Gpu gpu, List<Observation> observations) throws IOException {
        Path path = directory.resolve(Text.digest(Text.encode(gpu.host() + " " + gpu.key())) + SUFFIX);
        long to = observations.getLast().to();
        try (FileChannel file =
                FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.CREATE)) {
            Header header = Header.read(file);
            // A mark far in the future was made by a clock that has been set back since.
            long until = header == null || header.until > to + 10 * Units.MINUTE ? 0 : header.until;
            if (until >= to || (header != null && header.gpu == null)) {
                return;
            }
            Long capacity = gpu.capacity() == null && header != null && header.gpu != null
                    ? header.gpu.capacity()
                    : gpu.capacity();
            // First, so that a crash between the two leaves time unknown and not counted twice.
            new Header(new Series.Gpu(gpu.host(), gpu.key(), gpu.id(), gpu.model(), capacity), to).write(file);
            for (Ring ring : Ring.values()) {
                Set<Long> starts = new TreeSet<>();
                for (Observation observation : observations) {
                    for (long start = ring.startOf(Math.max(until, observation.from()));
                            start < observation.to();
                            start += ring.step) {
                        starts.add(start);
                    }
                }
                for (long start : starts) {
                    long index = ring.offset() + ring.place(start);
                    long position = HEADER_BYTES + index * Slice.BYTES;
                    long smsPosition = SMS_OFFSET + index * Slice.SMS_BYTES;
                    Slice slice = Slice.decode(
                            bytes(file, position, Slice.BYTES),
                            bytes(file, smsPosition, Slice.SMS_BYTES),
                            start,
                            ring.step);
                    observations.forEach(observation -> slice.add(observation, until));
                    file.write(slice.encode(), position);
                    if (slice.busySms().read() > 0) {
                        file.write(slice.encodeSms(), smsPosition);
                    }
                }
            }
        }
    }

    private static List<Slice> slices(FileChannel file, Ring ring, long from, long to) throws IOException {
        ByteBuffer stored = bytes(file, HEADER_BYTES + ring.offset() * Slice.BYTES, ring.slices * Slice.BYTES);
        ByteBuffer sms = bytes(file, SMS_OFFSET + ring.offset() * Slice.SMS_BYTES, ring.slices * Slice.SMS_BYTES);
        List<Slice> slices = new ArrayList<>();
        for (long start = ring.startOf(from); start <= to; start += ring.step) {
            slices.add(Slice.decode(
                    stored.position(Math.min(ring.place(start) * Slice.BYTES, stored.limit())),
                    sms.position(Math.min(ring.place(start) * Slice.SMS_BYTES, sms.limit())),
                    start,
                    ring.step));
        }
        return slices;
    }

    private static ByteBuffer bytes(FileChannel file, long position, int most) throws IOException {
        return ByteBuffer.wrap(Channels.newInputStream(file.position(position)).readNBytes(most));
    }

    /** {@code gpu} is null in a newer format. */
    private record Header(Series.@Nullable Gpu gpu, long until) {
        /** Null if the file is new or damaged. */
        static @Nullable Header read(FileChannel file) throws IOException {
            try {
                Json json = Json.parse(Text.decode(bytes(file, 0, HEADER_BYTES).array())
                        .lines()
                        .findFirst()
                        .orElse(""));
                return json.number("version") > VERSION
                        ? new Header(null, 0)
                        : new Header(
                                new Series.Gpu(
                                        json.string("host"),
                                        json.string("key"),
                                        json.string("id"),
                                        json.string("model"),
                                        json.optionalNumber("capacity")),
                                json.number("until"));
            } catch (Json.MalformedException e) {
                return null;
            }
        }

        void write(FileChannel file) throws IOException {
            Series.Gpu known = Objects.requireNonNull(gpu);
            Json json = new Json()
                    .put("version", VERSION)
                    .put("host", known.host())
                    .put("key", known.key())
                    .put("id", known.id())
                    .put("model", known.model())
                    .put("capacity", known.capacity())
                    .put("until", until);
            // Names too long for the header leave it unreadable, and that GPU without a history.
            file.write(ByteBuffer.wrap(Arrays.copyOf(Text.encode(json + "\n"), HEADER_BYTES)), 0);
        }
    }
}
