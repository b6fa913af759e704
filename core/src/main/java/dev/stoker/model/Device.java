package dev.stoker.model;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A GPU, a MIG slice or an opaque id.
 *
 * @param key names it on the board and in the queue, and survives renumbering: the UUID where there is one
 * @param id names it for people and tasks
 * @param model empty where no driver tells
 * @param nearCpus the cores closest to it, or none if that is unknown
 * @param distances from other devices by key; 0 is NVLink and more is farther
 */
public record Device(
        Kind kind, String key, String id, String model, List<Integer> nearCpus, Map<String, Integer> distances) {
    public static final int FARTHEST = 100;

    /** The names are stored. */
    public enum Kind {
        NVIDIA,
        MIG,
        AMD,
        /** A GPU that the user named on a machine without a driver. */
        ASSUMED,
        OPAQUE
    }

    public static Device opaque(String id) {
        return new Device(Kind.OPAQUE, "id:" + id, id, "", List.of(), Map.of());
    }

    /** Names the n-th slot of a GPU that a drop-in's list repeats. The first is the GPU itself. */
    public static String slotName(String name, int slot) {
        return slot == 1 ? name : name + "#" + slot;
    }

    /** Names a slot whose tasks get {@code id} as the user typed it, whatever the driver lists. */
    public static String typedSlotName(String id, int slot) {
        return "gpu:" + id + "#" + slot;
    }

    /** The GPU of a {@link #typedSlotName} without its slot. A UUID is the driver's own key, so colleagues see its hold. */
    static Device typed(String name) {
        String id = name.substring("gpu:".length());
        return new Device(Kind.ASSUMED, isUuid(id) ? id : name, id, "", List.of(), Map.of());
    }

    public static boolean isUuid(String name) {
        return name.startsWith("GPU-") || name.startsWith("MIG-");
    }

    /** The GPU behind a slot's name or key. */
    public static String withoutSlot(String name) {
        return isOpaqueKey(name) || !name.contains("#") ? name : name.substring(0, name.indexOf('#'));
    }

    public static boolean isOpaqueKey(String key) {
        return key.startsWith("id:");
    }

    public static Device assumed(String id) {
        return new Device(Kind.ASSUMED, "gpu:" + id, id, "", List.of(), Map.of());
    }

    /** A card that fails before it tells its UUID. */
    public static Device unidentified(Kind kind, int index) {
        return new Device(kind, "gpu:" + index, Integer.toString(index), "", List.of(), Map.of());
    }

    public boolean isUnidentified() {
        return hasDriver() && key.startsWith("gpu:");
    }

    public @Nullable String uuid() {
        return isUuid(key) ? withoutSlot(key) : null;
    }

    public boolean hasDriver() {
        return kind != Kind.OPAQUE && kind != Kind.ASSUMED;
    }

    /** Whether the model's name contains the text, whatever the case. */
    public boolean isModel(String text) {
        return model.toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT));
    }

    public int distanceTo(Device other) {
        return distances.getOrDefault(other.key, FARTHEST);
    }
}
