package dev.stoker.service.home;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.DeviceChoice;
import dev.stoker.source.queue.Queue;

/**
 * What the background agent has been told. The devices and their cap are remembered from one agent to the next.
 *
 * @param mostDevices how many it may hold at once
 */
public record AgentSettings(DeviceChoice devices, int mostDevices, Mode mode) {
    public static final int NO_CAP = Integer.MAX_VALUE;
    public static final AgentSettings DEFAULT = new AgentSettings(DeviceChoice.ANY, NO_CAP, Mode.AUTOMATIC);

    private static final String NAME = "agent";

    /** The names are stored. */
    public enum Mode {
        /** Leaves when it has been idle for a while. */
        AUTOMATIC,
        BY_HAND,
        /** Starts nothing, and leaves when its tasks have ended. */
        DRAINING,
        STOPPED
    }

    public static AgentSettings stored(Queue queue) {
        return queue.setting(NAME)
                .map(json -> new AgentSettings(
                        SpecJson.devices(json.object("devices")),
                        json.integer("most_devices"),
                        json.choice("mode", Mode.class)))
                .orElse(DEFAULT);
    }

    public void store(Queue queue) {
        queue.set(
                NAME,
                new Json()
                        .put("devices", SpecJson.of(devices))
                        .put("most_devices", mostDevices)
                        .put("mode", mode));
    }

    public AgentSettings in(Mode newMode) {
        return new AgentSettings(devices, mostDevices, newMode);
    }

    public boolean isHalted() {
        return mode == Mode.DRAINING || mode == Mode.STOPPED;
    }
}
