package dev.stoker.service;

import dev.stoker.agent.Allocator;
import dev.stoker.board.Board;
import dev.stoker.device.Visibility;
import dev.stoker.model.Booking;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Hold;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Policy;
import dev.stoker.model.UsageException;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Self;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Devices held by hand. A reservation is only a file on the board, so its expiry ends no process. */
public final class Reservations {
    private final Workspace workspace;
    private final String user = Machine.userName(Self.uid());

    /** {@code mask} is what a visibility variable needs to select the devices. */
    public record Reserved(List<String> ids, String mask, long until) {}

    public Reservations(Workspace workspace) {
        this.workspace = workspace;
    }

    public Reserved reserve(Terms terms, long duration, String note, boolean waits) {
        Admission admission = Admission.of(workspace, terms, AgentSettings.DEFAULT, withoutOwnMask());
        if (admission.devices().isEmpty()) {
            throw new UsageException(
                    "there is nothing to reserve: no GPU driver was found; name devices with --gpus or --ids");
        }
        try (Allocator allocator = workspace.allocator()) {
            Party party = allocator.party(note, terms.policy().has(Policy.Trait.URGENT));
            return Leases.acquire(workspace, allocator, admission, new Leases.Manner(party, waits, false), place -> {
                long now = System.currentTimeMillis();
                allocator
                        .board()
                        .reserve(new Hold(party, place.booking(), Leases.ids(place), now, now + duration, 0, 0));
                return new Reserved(
                        Leases.ids(place), Visibility.mask(place.devices(), admission.inventory()), now + duration);
            });
        }
    }

    /** Adds time to the user's reservations of these devices, or to all of them. */
    public List<Reserved> extend(List<String> names, long duration) {
        List<Reserved> extended = new ArrayList<>();
        change(names, (board, part) -> {
            board.reserve(
                    new Hold(part.party(), part.booking(), part.ids(), part.since(), part.until() + duration, 0, 0));
            extended.add(new Reserved(part.ids(), String.join(",", part.ids()), part.until() + duration));
        });
        if (extended.isEmpty()) {
            throw new UsageException("you have no reservation to extend; `stoker gpus` shows who holds what");
        }
        return extended;
    }

    /** Ends the user's reservations of these devices, or all of them, and returns their ids. */
    public List<String> release(List<String> names) {
        List<String> released = new ArrayList<>();
        change(names, (board, part) -> released.addAll(part.ids()));
        return released;
    }

    /** Takes the named devices out of the user's reservations, and hands each such part to {@code action}. */
    private void change(List<String> names, BiConsumer<Board, Hold> action) {
        Board board = workspace.board();
        Map<String, Hold> own = own(board);
        for (String name : names) {
            if (own.values().stream()
                    .noneMatch(hold -> hold.ids().contains(name)
                            || hold.booking().devices().contains(name))) {
                throw new UsageException("you have no reservation of " + name + "; `stoker gpus` shows who holds what");
            }
        }
        // A planner must not list the board between a new file and the removal of the old, but giving up needs no lock.
        try (Fd _ = board.lock()) {
            own.forEach((file, hold) -> {
                IntPredicate chosen = i -> names.isEmpty()
                        || names.contains(hold.ids().get(i))
                        || names.contains(hold.booking().devices().get(i));
                Hold taken = part(hold, chosen);
                Hold rest = part(hold, chosen.negate());
                if (!taken.ids().isEmpty()) {
                    action.accept(board, taken);
                    if (!rest.ids().isEmpty()) {
                        board.reserve(rest);
                    }
                    board.release(file);
                }
            });
        }
    }

    private Map<String, Hold> own(Board board) {
        Map<String, Hold> own =
                new TreeMap<>(board.read(System.currentTimeMillis()).reservations());
        own.values().removeIf(hold -> !hold.party().user().equals(user));
        return own;
    }

    /** A mask that only repeats the user's reservations was exported from them, and is no limit on the next. */
    private Map<String, String> withoutOwnMask() {
        Set<String> reserved = new HashSet<>();
        own(workspace.board()).values().forEach(hold -> {
            reserved.addAll(hold.ids());
            reserved.addAll(hold.booking().devices());
        });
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
