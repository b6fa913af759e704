package dev.stoker.service.hold;

import dev.stoker.agent.Allocator;
import dev.stoker.board.Board;
import dev.stoker.device.DriverException;
import dev.stoker.device.Visibility;
import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.RunSettings;
import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Self;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Devices held by hand. A reservation is only a file, so its expiry ends no process. */
public final class Reservations {
    private final Workspace workspace;
    private final String user = Machine.userName(Self.uid());

    /** {@code mask} is what a visibility variable needs to select the devices. */
    public record Reserved(List<String> ids, String mask, long until) {}

    public Reservations(Workspace workspace) {
        this.workspace = workspace;
    }

    public Reserved reserve(RunSettings terms, long duration, String note, boolean waits) {
        Admission admission = Admission.of(workspace, terms, AgentSettings.DEFAULT, withoutOwnMask());
        if (admission.devices().isEmpty()) {
            throw new UsageException(
                    "there is nothing to reserve: no GPU driver was found; name devices with --gpus or --ids");
        }
        refuseIfOwn(admission);
        try (Allocator allocator = workspace.allocator()) {
            Party party = allocator.party(note, terms.policy().has(JobSettings.URGENT));
            Grant grant = DeviceWaiter.acquire(
                    workspace, allocator, admission, new DeviceWaiter.Manner(party, waits, false), Marks.fresh());
            try {
                long now = System.currentTimeMillis();
                List<String> ids = grant.hold().ids();
                post(allocator.board(), new Hold(party, grant.hold().booking(), ids, now, now + duration, 0, 0));
                allocator.board().awaitUnlocked(Board.LOCK_PATIENCE);
                return new Reserved(
                        ids,
                        Visibility.maskForShell(
                                grant.place().devices(), admission.inventory(), workspace.environment()),
                        now + duration);
            } finally {
                grant.post().remove();
            }
        }
    }

    /** Adds time to the user's reservations of these devices, or to all of them. */
    public List<Reserved> extend(List<String> names, long duration) {
        Board board = workspace.board();
        List<Hold> extended = new ArrayList<>();
        if (!board.awaitUnlocked(Board.LOCK_PATIENCE)) {
            throw new StokerException(board.describeLocked() + "; try again");
        }
        change(board, names, part -> {
            Hold longer =
                    new Hold(part.party(), part.booking(), part.ids(), part.since(), part.until() + duration, 0, 0);
            String name = post(board, longer);
            if (System.currentTimeMillis() < part.until()) {
                extended.add(longer);
            } else {
                // It has expired meanwhile, so a colleague may have the devices.
                board.release(name);
            }
        });
        if (extended.isEmpty()) {
            throw new UsageException("you have no reservation to extend; `stoker gpus` shows who holds what");
        }
        return extended.stream()
                .map(hold -> new Reserved(hold.ids(), mask(hold), hold.until()))
                .toList();
    }

    /** Ends the user's reservations of these devices, or all of them, and returns their ids. */
    public List<String> release(List<String> names) {
        List<String> released = new ArrayList<>();
        change(workspace.board(), names, part -> released.addAll(part.ids()));
        return released;
    }

    /** Takes the named devices out of the user's reservations, and hands each such part to {@code action}. */
    private void change(Board board, List<String> given, Consumer<Hold> action) {
        Map<String, Hold> own = own(board);
        Set<String> known = namesOf(own.values());
        List<String> names = given.stream()
                .flatMap(name -> !known.contains(name) && name.matches("\\d+-\\d+")
                        ? DeviceChoice.gpus(name).names().stream()
                        : Stream.of(name))
                .toList();
        for (String name : names) {
            if (!known.contains(name)) {
                throw new UsageException("you have no reservation of " + name + "; `stoker gpus` shows who holds what");
            }
        }
        own.forEach((file, hold) -> {
            IntPredicate chosen = i -> names.isEmpty()
                    || names.contains(hold.ids().get(i))
                    || names.contains(hold.booking().devices().get(i));
            Hold taken = part(hold, chosen);
            Hold rest = part(hold, chosen.negate());
            if (!taken.ids().isEmpty()) {
                action.accept(taken);
                if (!rest.ids().isEmpty()) {
                    post(board, rest);
                }
                // Stoker 0.1.0 could otherwise miss both the new file and the old.
                board.awaitUnlocked(Board.LOCK_PATIENCE);
                board.release(file);
            }
        });
    }

    private String post(Board board, Hold reservation) {
        return board.reserve(
                reservation, cause -> workspace.noteOnce("a cleaner of the board would end this reservation", cause));
    }

    /** Nobody means to wait for their own reservation to expire. */
    private void refuseIfOwn(Admission admission) {
        Set<String> reserved = namesOf(own(workspace.board()).values());
        List<Device> own = admission.devices().stream()
                .filter(device -> reserved.contains(device.key()))
                .toList();
        if (admission.devices().size() - own.size() < admission.terms().needs().deviceCount()) {
            throw new BusyException("you have already reserved " + Inventory.ids(own)
                    + "; `stoker reserve --extend` adds time, and `stoker release` gives them up");
        }
    }

    /** The mask as {@link #reserve} would print it now. The extension is made, so a failing driver must not hide it. */
    private String mask(Hold hold) {
        List<String> keys = hold.booking().devices();
        try {
            Inventory inventory = keys.stream().anyMatch(Device::isOpaqueKey)
                    ? Inventory.NO_DRIVER
                    : workspace.sampler().inventory();
            List<Device> devices = inventory.present(new DeviceChoice(DeviceChoice.Kind.DETECTED, keys));
            return devices.size() == keys.size()
                    ? Visibility.maskForShell(devices, inventory, workspace.environment())
                    : String.join(",", hold.ids());
        } catch (DriverException e) {
            return String.join(",", keys);
        }
    }

    private static Set<String> namesOf(Collection<Hold> holds) {
        Set<String> names = new HashSet<>();
        for (Hold hold : holds) {
            names.addAll(hold.ids());
            names.addAll(hold.booking().devices());
        }
        return names;
    }

    private Map<String, Hold> own(Board board) {
        Map<String, Hold> own =
                new TreeMap<>(board.read(System.currentTimeMillis()).reservations());
        own.values().removeIf(hold -> !hold.party().user().equals(user));
        return own;
    }

    /** A mask that only repeats the user's reservations was exported from them, and is no limit on the next. */
    private Map<String, String> withoutOwnMask() {
        Set<String> reserved = namesOf(own(workspace.board()).values());
        Map<String, String> environment = new HashMap<>(workspace.environment());
        environment
                .entrySet()
                .removeIf(variable -> variable.getKey().endsWith("_VISIBLE_DEVICES")
                        && !environment.containsKey("SLURM_JOB_ID")
                        && reserved.containsAll(
                                DeviceChoice.mask(variable.getValue()).names()));
        return environment;
    }

    private static Hold part(Hold hold, IntPredicate chosen) {
        List<Integer> positions =
                IntStream.range(0, hold.ids().size()).filter(chosen).boxed().toList();
        Booking booking = new Booking(
                positions.stream().map(hold.booking().devices()::get).toList(), Needs.WHOLE, 0, List.of(), 0);
        return new Hold(
                hold.party(),
                booking,
                positions.stream().map(hold.ids()::get).toList(),
                hold.since(),
                hold.until(),
                0,
                0);
    }
}
