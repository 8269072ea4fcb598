package io.lowwater.dwd.store;

import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.format.DeadLetter;
import io.lowwater.postgres.PipelineSecret;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Applies changes as the orders job does, but to rows in memory, for {@code trace}. */
public final class RowsInMemory {
    private final Settings settings;
    private final PipelineSecret secret = PipelineSecret.random();
    private final Map<String, Table> tables = new HashMap<>();

    private record Table(RowWriter writer, ChangeRules rules, RowSet rows) {}

    public RowsInMemory(Settings settings) {
        this.settings = settings;
    }

    /** Returns what the joins would be given. The consumer takes the change's dead letters. */
    public List<StoredRow> apply(Change change, Consumer<DeadLetter> letters) {
        String stream = change.stream();
        if (stream == null) {
            return List.of();
        }
        Table table = tables.computeIfAbsent(stream, name -> {
            RowWriter writer = new RowWriter(settings, settings.dwd().stream(name));
            return new Table(writer, new ChangeRules(writer.reader(), secret), new RowSet());
        });
        Floor.of(settings.dwd(), change)
                .ifPresent(floor -> floor.withhold(table.writer.reader().layout(), table.rows));
        ChangeRules.Context context = new ChangeRules.Context(List.of(), Times.NONE);
        if (change.row() != null) {
            table.rules.apply(table.rules.locate(change, change.row(), StreamState.initial(0)), table.rows, context);
        }
        context.letters().forEach(letters);
        List<StoredRow> results = table.writer.results(table.rows.takeReplacements(), table.rows);
        results.stream()
                .filter(stored -> stored.arrival() != Arrival.ENDED
                        && stored.row().values().misfits() != null)
                .forEach(stored -> letters.accept(table.writer.misfitLetter(stored.row())));
        return results;
    }
}
