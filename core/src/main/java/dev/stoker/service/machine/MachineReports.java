package dev.stoker.service.machine;

import dev.stoker.board.BoardJson;
import dev.stoker.json.Json;
import dev.stoker.model.Hold;
import dev.stoker.model.Text;
import dev.stoker.service.admission.MachineCapacity;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.lab.Lab;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The lab's machines, as their agents last described them. Any role may have written a sheet, so each is read warily. */
public final class MachineReports {
    private static final int VERSION = 1;
    private static final int MOST_HOLDS = 1000;

    private MachineReports() {}

    /** {@code role} published it, {@code age} milliseconds ago. */
    public record Sheet(String host, String role, long age, GpuStatus gpus) {
        public boolean isSilent() {
            return age > Lab.LEASE;
        }
    }

    /** None on the embedded queue. */
    public static List<Sheet> read(Workspace workspace) {
        List<Sheet> sheets = new ArrayList<>();
        for (Lab.Publication published : workspace.isLab() ? workspace.lab().machines() : List.<Lab.Publication>of()) {
            String host = Text.printable(published.host());
            try {
                Json json = parse(published.sheet());
                MachineCapacity offer = MachineCapacity.of(host, json);
                List<Hold> holds = json.objects(
                        "holds", each -> BoardJson.hold(each.object("hold"), Text.printable(each.string("user"))));
                sheets.add(new Sheet(
                        host,
                        Text.printable(published.role()),
                        published.age(),
                        GpuStatus.of(offer.inventory(), offer.offered(), holds, List.of())));
            } catch (RuntimeException e) {
                workspace.note("what " + Text.printable(published.role()) + " says of " + host + " is left out: "
                        + e.getMessage());
            }
        }
        return sheets;
    }

    public static Json json(MachineCapacity offer, List<Hold> holds) {
        return offer.json()
                .put("version", VERSION)
                .put(
                        "holds",
                        holds.stream()
                                .limit(MOST_HOLDS)
                                .map(hold -> BoardJson.of(hold)
                                        .put("user", hold.party().user()))
                                .toList());
    }

    /** Nothing if the agent has not said, or is a newer Stoker. */
    public static Optional<MachineCapacity> offer(Lab.Member member) {
        try {
            return Optional.of(MachineCapacity.of(member.host(), parse(member.sheet())));
        } catch (Json.MalformedException e) {
            return Optional.empty();
        }
    }

    private static Json parse(String sheet) {
        Json json = Json.parse(sheet);
        if (json.number("version") > VERSION) {
            throw new Json.MalformedException("it is from a newer Stoker");
        }
        return json;
    }
}
