package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Figure;
import dev.stoker.model.Figure.Measure;
import dev.stoker.service.hold.BenchResults;
import java.math.BigDecimal;
import java.util.Locale;

/** {@code stoker bench} for programs. Fields may be added, and none may change. */
public final class BenchJson {
    private BenchJson() {}

    public static Json of(BenchResults sheet) {
        return new Json()
                .put("started_at", Phrases.timestamp(sheet.startedAt()))
                .put("gpus", sheet.rows().stream().map(row -> row(sheet, row)).toList())
                .put(
                        "peers",
                        sheet.pairs().stream()
                                .map(pair -> figure(
                                        new Json()
                                                .put("from", pair.from().id())
                                                .put("to", pair.to().id())
                                                .put("direct", pair.figure().measure() == Measure.PEER),
                                        pair.figure()))
                                .toList())
                .put("peers_error", sheet.pairsFailure());
    }

    private static Json row(BenchResults sheet, BenchResults.Row row) {
        Json json = new Json()
                .put("id", row.device().id())
                .put("uuid", row.device().uuid())
                .put("model", Phrases.orNull(row.device().model()))
                .put(
                        "slow",
                        row.figures().stream()
                                .anyMatch(figure -> sheet.slowBy(row, figure).isPresent()))
                .put("error", row.failure());
        for (Measure measure : Measure.OF_ONE_DEVICE) {
            json.put(
                    measure.name().toLowerCase(Locale.ROOT),
                    row.figure(measure)
                            .map(figure -> figure(new Json(), figure)
                                    .put("slow", sheet.slowBy(row, figure).isPresent()))
                            .orElse(null));
        }
        return json;
    }

    private static Json figure(Json json, Figure figure) {
        BigDecimal value = BenchView.value(figure);
        return json.put("value", value == null ? null : new Json.Numeral(value.toPlainString()))
                .put("unit", BenchView.unit(figure.measure()))
                .put("instruction", Phrases.orNull(figure.instruction()))
                .put("error", figure.problem());
    }
}
