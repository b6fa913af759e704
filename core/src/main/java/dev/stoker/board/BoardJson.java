package dev.stoker.board;

import dev.stoker.json.AttemptJson;
import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Limits;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Text;
import dev.stoker.model.Waiter;
import dev.stoker.os.Machine;
import dev.stoker.os.WallClock;
import java.util.List;

/** The format of the board's files. Whatever is read may be anyone's, so every value is bounded. */
public final class BoardJson {
    static final int VERSION = 1;
    static final String EMPTY = "{\"version\":" + VERSION + "}";

    /** The machine's uptime at which the file stops counting. */
    static final String LAPSES = "lapses";

    private static final int LONGEST_PURPOSE = 100;
    private static final int MOST_WAITERS = 16;
    private static final long LARGEST_SIZE = 1L << 50;
    private static final long LATEST_TIME = 1L << 60;

    private BoardJson() {}

    private static Json empty() {
        return new Json().put("version", VERSION);
    }

    public static Json of(Hold hold) {
        return empty().put(
                        "hold",
                        with(hold.party(), AttemptJson.of(hold.booking()))
                                .put(
                                        "devices",
                                        hold.booking().devices().stream()
                                                .map(Device::withoutSlot)
                                                .toList())
                                .put("ids", hold.ids())
                                .put("since", hold.since())
                                .put("until", hold.until())
                                .put("mark", hold.mark())
                                .put("port", hold.port()));
    }

    /** With the time at which the machine started by the writer's clock, from which a reader can tell a later step. */
    static String dated(Hold hold) {
        return of(hold).put("boot", Machine.boot())
                .put("booted_at", WallClock.bootedAt())
                .toString();
    }

    /** The hold of a {@link #dated} file, by the clock according to which the machine started at {@code bootedAt}. */
    static Hold redated(Json file, String user, long bootedAt) {
        Hold hold = hold(file.object("hold"), user);
        if (!Machine.boot().equals(file.optionalString("boot"))) {
            return hold;
        }
        require(within(Math.abs(file.number("booted_at")), LATEST_TIME));
        return hold.shifted(WallClock.step(file.number("booted_at"), bootedAt));
    }

    /** Adds to the end of a file's text, so that a read that overlaps the change finds all the rest as it was. */
    static String lapsing(String text, long life) {
        return text.substring(0, text.length() - 1) + ",\"" + LAPSES + "\":" + (Machine.uptime() + life) + "}";
    }

    static Json of(List<Waiter> waiters) {
        return empty().put(
                        "waiters",
                        waiters.stream().limit(MOST_WAITERS).map(BoardJson::of).toList());
    }

    public static Hold hold(Json json, String user) {
        Booking booking = AttemptJson.booking(json);
        require(within(booking.thousandths(), Needs.WHOLE)
                && within(booking.vram(), LARGEST_SIZE)
                && within(booking.memory(), LARGEST_SIZE)
                && within(json.number("since"), LATEST_TIME)
                && within(json.number("until"), LATEST_TIME)
                && booking.devices().size() <= Limits.DEVICES
                && json.strings("ids").size() == booking.devices().size());
        return new Hold(
                party(json, user),
                booking,
                json.strings("ids"),
                json.number("since"),
                json.number("until"),
                json.number("mark"),
                json.integer("port"));
    }

    static List<Waiter> waiters(Json json, String user) {
        return json.objects("waiters", waiter -> waiter(waiter, user)).stream()
                .limit(MOST_WAITERS)
                .toList();
    }

    private static Json of(Waiter waiter) {
        return with(waiter.party(), SpecJson.of(waiter.needs()))
                .put("devices", waiter.devices())
                .put("tasks", waiter.tasks())
                .put("priority", waiter.rank().priority())
                .put("running", waiter.rank().running())
                .put("since", waiter.rank().since())
                .put("last_grant", waiter.rank().lastGrant());
    }

    private static Waiter waiter(Json json, String user) {
        Needs needs = SpecJson.needs(json);
        List<String> devices = json.strings("devices").stream().distinct().toList();
        require(within(needs.thousandths(), (long) Limits.DEVICES * Needs.WHOLE)
                && within(needs.vram(), LARGEST_SIZE)
                && within(needs.memory(), LARGEST_SIZE)
                && within(json.number("since"), LATEST_TIME)
                && needs.cpus() >= 0
                && devices.size() <= Limits.DEVICES);
        return new Waiter(
                party(json, user),
                needs,
                devices,
                Math.clamp(json.number("tasks"), 0, 256),
                new Waiter.Rank(
                        json.integer("priority"),
                        json.integer("running"),
                        json.number("since"),
                        json.number("last_grant")));
    }

    private static Json with(Party party, Json json) {
        return json.put("purpose", shortened(party.purpose())).put("urgent", party.urgent());
    }

    private static Party party(Json json, String user) {
        return new Party(user, Text.printable(shortened(json.string("purpose"))), json.flag("urgent"));
    }

    private static String shortened(String text) {
        return text.substring(0, Math.min(text.length(), LONGEST_PURPOSE));
    }

    private static boolean within(long value, long most) {
        return value >= 0 && value <= most;
    }

    private static void require(boolean valid) {
        if (!valid) {
            throw new Json.MalformedException("a value is out of range");
        }
    }
}
