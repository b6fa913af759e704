package dev.stoker.pool;

import dev.stoker.json.Json;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.source.directory.SharedFiles;
import java.nio.file.Path;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A pool's record of its allocations, as files in the job's directory. Allocation N is written down as file {@code N}
 * before it is started. Only one process can create that, so pools that run side by side start nothing twice.
 */
public final class Tags {
    private final Path folder;
    private final String prefix;

    /** What has become of an allocation, as the file {@code N.event}. */
    public enum Event {
        /** The provider has taken it. */
        ACCEPTED,
        /** Its agent works; the file holds how many tasks it can run at once. */
        UP,
        /** Its agent has left in good order. */
        DOWN,
        /** Its agent can run none of the tasks; the file says why. */
        UNFIT,
        /** It has ended, or never was. */
        GONE
    }

    /** {@code identity} is the same for one job on every machine, and differs between jobs. */
    public Tags(Path directory, String identity) {
        folder = directory.resolve("pool");
        prefix = "stoker-" + Text.digest(Text.encode(identity)).substring(0, 10) + "-";
    }

    public String tag(int number) {
        return prefix + number;
    }

    public boolean isOwn(Provider.Allocation allocation) {
        return allocation.tag().startsWith(prefix);
    }

    public Path log(int number) {
        return folder.resolve(number + ".log");
    }

    /** The events of each allocation. */
    public NavigableMap<Integer, Set<Event>> read() {
        NavigableMap<Integer, Set<Event>> all = new TreeMap<>();
        Set<String> names = Set.copyOf(SharedFiles.names(folder));
        names.stream()
                .filter(name -> name.matches("\\d{1,9}"))
                .map(Integer::valueOf)
                .forEach(number -> all.put(
                        number,
                        Stream.of(Event.values())
                                .filter(event -> names.contains(name(number, event)))
                                .collect(Collectors.toSet())));
        return all;
    }

    /** What the allocation's agent is to do. */
    public Json order(int number) {
        Path file = folder.resolve(Integer.toString(number));
        return Json.parse(
                SharedFiles.read(file).orElseThrow(() -> new StokerException(OsPaths.text(file) + " is missing")));
    }

    public void note(int number, Event event, String detail) {
        SharedFiles.create(folder.resolve(name(number, event)), detail);
    }

    /** Makes the caller the one process that starts and trims allocations, and returns its number. */
    public int takeLead() {
        String nonce = UUID.randomUUID().toString();
        int lead = 1;
        while (!SharedFiles.create(SharedFiles.folder(folder).resolve("lead-" + lead), nonce)) {
            lead++;
        }
        return lead;
    }

    public boolean leads(int lead) {
        return Disk.attributes(folder.resolve("lead-" + (lead + 1))).isEmpty();
    }

    String detail(int number, Event event) {
        return SharedFiles.read(folder.resolve(name(number, event))).orElse("");
    }

    boolean take(int number, Json order) {
        return SharedFiles.create(
                SharedFiles.folder(folder).resolve(Integer.toString(number)),
                order.put("nonce", UUID.randomUUID().toString()) + "\n");
    }

    private static String name(int number, Event event) {
        return number + "." + event.name().toLowerCase(Locale.ROOT);
    }
}
