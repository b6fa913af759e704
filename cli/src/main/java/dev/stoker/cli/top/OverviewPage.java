package dev.stoker.cli.top;

import dev.stoker.model.Counts;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Outline;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Every job that matters now. The cursor stays with its job or task while the lines move. */
final class OverviewPage extends ListPage {
    private final Inspector inspector;
    private Outline outline = new Outline(List.of(), new Counts(Map.of()));

    OverviewPage(Inspector inspector, MachinePanel machine, TaskTable table) {
        super(machine, table);
        this.inspector = inspector;
    }

    @Override
    public void refresh() {
        Optional<String> chosen = selected().map(entry -> entry.target().toString());
        outline = Outline.of(inspector);
        table.forget();
        cursor.moveTo(
                IntStream.range(0, size())
                        .filter(position -> chosen.filter(
                                        entry(position).target().toString()::equals)
                                .isPresent())
                        .findFirst()
                        .orElse(cursor.position()),
                size());
    }

    @Override
    public String title() {
        return tally(outline.totals());
    }

    @Override
    int size() {
        return outline.entries().size();
    }

    @Override
    Outline.Entry entry(int position) {
        return outline.entries().get(position);
    }

    @Override
    public List<String> hints() {
        return List.of("q quit", "? help", "enter open", "c cancel", "r retry", "+/- priority", "d devices");
    }
}
