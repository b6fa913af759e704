package dev.stoker.pool;

import dev.stoker.json.Json;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A pool's record of its allocations. Allocation N is written down as the note {@code N} before it is started. Only one
 * process can create that, so pools that run side by side start nothing twice.
 */
public final class AllocationLog {
    private static final String WITHDRAWN = "withdrawn";
    private static final String ABANDONED = "abandoned";
    private static final String PRESENT = "present";

    private final NoteStore notes;
    private final String pool;

    /** What has become of an allocation, as the note {@code N.event}. */
    public enum Event {
        /** The provider has chosen a machine, which the note names. */
        PLACED,
        /** The provider has accepted the request. */
        ACCEPTED,
        /** Either its agent has started or the pool has withdrawn it. Both try to create this note, and only one can. */
        DECIDED,
        /** The note has the host and pid by which a shared directory knows its agent. */
        AGENT,
        /** Its agent works, and the note holds how many tasks it can run at once; or the pool has given up waiting for that. */
        UP,
        /** Its agent has exited normally. */
        DOWN,
        /** The note lists the jobs of a queue that its agent cannot take. */
        REFUSED,
        /** Its agent can run none of the tasks; the note says why. */
        UNFIT,
        /** Its agent ran no task, never started or stopped reporting; the note says which. */
        FAILED,
        /** An agent ran out of time while work remains. The batch script then requeues the allocation, and removes the note. */
        REQUEUE,
        /** It has ended, or was never made. */
        GONE
    }

    /** {@code identity} is the same for one pool on every machine, and differs between pools. */
    public AllocationLog(NoteStore notes, String identity) {
        this.notes = notes;
        pool = "stoker-" + Text.digest(Text.encode(identity)).substring(0, 10);
    }

    /** What all of the pool's tags start with. */
    public String pool() {
        return pool;
    }

    public String tag(int number) {
        return pool + "-" + number;
    }

    public boolean isOwn(String tag) {
        return tag.matches(pool + "-\\d{1,9}");
    }

    /** The number in one of this pool's tags. */
    public int number(String tag) {
        return Integer.parseInt(tag.substring(pool.length() + 1));
    }

    /** The events of each allocation. */
    public NavigableMap<Integer, Set<Event>> read() {
        NavigableMap<Integer, Set<Event>> all = new TreeMap<>();
        Set<String> names = Set.copyOf(notes.names());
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

    /** The allocations that may still exist, oldest first. */
    public List<Integer> open() {
        return read().entrySet().stream()
                .filter(entry -> !entry.getValue().contains(Event.GONE))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Whether some agent has come up, and is not known to have left. */
    public boolean hasAgents() {
        return read().values().stream()
                .anyMatch(events -> events.contains(Event.UP)
                        && Stream.of(Event.DOWN, Event.FAILED, Event.GONE).noneMatch(events::contains));
    }

    /** What the allocation's agent is to do. */
    public Json order(int number) {
        return Json.parse(notes.read(Integer.toString(number))
                .orElseThrow(() -> new StokerException("the pool has no record of " + tag(number))));
    }

    public void note(int number, Event event, String detail) {
        notes.create(name(number, event), detail);
    }

    public void noteRefused(int number, Set<Long> jobs) {
        note(number, Event.REFUSED, jobs.stream().map(String::valueOf).collect(Collectors.joining("\n")));
    }

    public List<Long> refused(int number) {
        return detail(number, Event.REFUSED).lines().map(Long::valueOf).toList();
    }

    /** An agent calls this first, and may take tasks only if it returns true. The pool can then no longer withdraw it. */
    public boolean arrive(int number) {
        return decide(number, PRESENT);
    }

    /** An agent's first report. It may take tasks only if this returns true, and otherwise is about to be stopped. */
    public boolean reportUp(int number, int slots) {
        return notes.create(name(number, Event.UP), Integer.toString(slots)) || !isAbandoned(number);
    }

    /** Gives up on an agent that has started and not reported. If this returns true, it will take no task. */
    boolean abandon(int number) {
        return notes.create(name(number, Event.UP), ABANDONED);
    }

    boolean isAbandoned(int number) {
        return detail(number, Event.UP).equals(ABANDONED);
    }

    public void cancelRequeue(int number) {
        notes.remove(name(number, Event.REQUEUE));
    }

    /** Records one of the agents of an allocation that has several. */
    public void addAgent(int number, String agent) {
        notes.create(agentNote(number, agent), agent);
    }

    /** Tests for the agents that have been added so far. */
    public Predicate<String> agentsOf(int number) {
        Set<String> names = Set.copyOf(notes.names());
        return agent -> names.contains(agentNote(number, agent));
    }

    /** The number of the process that manages the allocations now, or 0 if there has been none. */
    public int currentLead() {
        int lead = 0;
        while (!leads(lead)) {
            lead++;
        }
        return lead;
    }

    /** Takes the lead from this number, unless another process has. The caller's number is then the next one. */
    public boolean takeLeadFrom(int lead) {
        return notes.create("lead-" + (lead + 1), UUID.randomUUID().toString());
    }

    /** Makes the caller the only process that starts and stops allocations. Returns the number to pass to {@link #leads}. */
    public int takeLead() {
        int lead = currentLead();
        while (!takeLeadFrom(lead)) {
            lead++;
        }
        return lead + 1;
    }

    public boolean leads(int lead) {
        return notes.read("lead-" + (lead + 1)).isEmpty();
    }

    /** Removes the notes of an allocation that is gone. The last one's must stay, or its number would be used again. */
    public void forget(int number) {
        notes.remove(Integer.toString(number));
        Stream.of(Event.values()).forEach(event -> notes.remove(name(number, event)));
    }

    /** If this is true, the allocation's agent has taken no task and never will. */
    boolean withdraw(int number) {
        return decide(number, WITHDRAWN);
    }

    public boolean isWithdrawn(int number) {
        return detail(number, Event.DECIDED).equals(WITHDRAWN);
    }

    public String detail(int number, Event event) {
        return notes.read(name(number, event)).orElse("");
    }

    public boolean take(int number, Json order) {
        return notes.create(
                Integer.toString(number), order.put("nonce", UUID.randomUUID().toString()) + "\n");
    }

    private boolean decide(int number, String verdict) {
        return notes.create(name(number, Event.DECIDED), verdict)
                || detail(number, Event.DECIDED).equals(verdict);
    }

    private static String agentNote(int number, String agent) {
        return name(number, Event.AGENT) + "-" + Text.digest(Text.encode(agent)).substring(0, 16);
    }

    private static String name(int number, Event event) {
        return number + "." + event.name().toLowerCase(Locale.ROOT);
    }
}
