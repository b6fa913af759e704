package dev.stoker.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The devices that a job or an agent may use, as named. {@link Inventory} says what the names mean on a machine. */
public record DeviceChoice(Kind kind, List<String> names) {
    public static final DeviceChoice ANY = new DeviceChoice(Kind.ANY, List.of());

    private static final Pattern RANGE = Pattern.compile("(\\d{1,4})-(\\d{1,4})");

    /** The names are stored. */
    public enum Kind {
        ANY,
        GPUS,
        /** Keys that a driver gave. Without that driver they mean nothing, so no task falls back to the CPU. */
        DETECTED,
        /** GPUs that are taken at their word, whatever a driver says. */
        ASSUMED,
        IDS
    }

    /** What {@code --gpus} or {@code --ids} says, if either is given. */
    public static Optional<DeviceChoice> of(SettingValues given) {
        if (given.has(JobSettings.GPUS) && given.has(JobSettings.IDS)) {
            throw new UsageException("give --gpus or --ids, not both");
        }
        return Stream.of(JobSettings.GPUS, JobSettings.IDS)
                .filter(given::has)
                .map(given::get)
                .findFirst();
    }

    /** Reads the value of {@code --gpus}: indices, ranges, UUIDs, and MIG slices like {@code 0:1}. */
    public static DeviceChoice gpus(String list) {
        List<String> names = new ArrayList<>();
        for (String name : split("--gpus", list)) {
            Matcher range = RANGE.matcher(name);
            if (range.matches() && Integer.parseInt(range.group(1)) <= Integer.parseInt(range.group(2))) {
                IntStream.rangeClosed(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)))
                        .forEach(index -> names.add(Integer.toString(index)));
            } else if (isGpuName(name)) {
                names.add(canonical(name));
            } else if (name.matches("\\d{1,4}:\\d{1,4}")) {
                names.add(name);
            } else {
                throw new UsageException("--gpus: '" + name + "' is not a GPU; give indices (0,1), a range (0-3) or"
                        + " UUIDs, or use --ids for devices of another kind");
            }
        }
        return distinct("--gpus", Kind.GPUS, names);
    }

    /** Reads the value of {@code --ids}. */
    public static DeviceChoice ids(String list) {
        return distinct("--ids", Kind.IDS, split("--ids", list));
    }

    /** Reads a visibility variable as CUDA does: the first invalid entry ends the list. */
    public static DeviceChoice mask(String value) {
        List<String> names = Stream.of(value.split(",", -1))
                .map(String::strip)
                .takeWhile(DeviceChoice::isGpuName)
                .map(DeviceChoice::canonical)
                .distinct()
                .toList();
        return new DeviceChoice(Kind.GPUS, names);
    }

    public boolean isAny() {
        return kind == Kind.ANY;
    }

    /** Whether a name has several GPUs, with commas, which go to one task together. Only a drop-in makes such names. */
    public boolean hasGroups() {
        return names.stream().anyMatch(name -> name.contains(","));
    }

    private static boolean isGpuName(String name) {
        return name.matches("\\d{1,4}|(GPU|MIG)-[\\w/-]+");
    }

    private static String canonical(String name) {
        return Character.isDigit(name.charAt(0)) ? Integer.toString(Integer.parseInt(name)) : name;
    }

    private static List<String> split(String flag, String list) {
        List<String> names = Stream.of(list.split(",", -1)).map(String::strip).toList();
        if (names.contains("")) {
            throw new UsageException(flag + " '" + list + "' has an empty entry; separate the devices by commas");
        }
        return names;
    }

    private static DeviceChoice distinct(String flag, Kind kind, List<String> names) {
        Set<String> seen = new HashSet<>();
        for (String name : names) {
            if (!seen.add(name)) {
                throw new UsageException(flag + " names " + name + " twice; for two tasks on a device, use -g 0.5");
            }
        }
        if (names.size() > Limits.DEVICES) {
            throw new UsageException(flag + " takes at most " + Limits.DEVICES + " devices");
        }
        return new DeviceChoice(kind, List.copyOf(names));
    }
}
