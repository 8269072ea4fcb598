package io.lowwater.cli.verify;

import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.core.Position;
import io.lowwater.dwd.decode.Change.Effect;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Works out one stream's rows from the change log, into the temporary table {@code NAME_expected}. The job applies each change to the stored
 * row in turn. This starts from a row's last change instead, and takes each column from the newest change that has it.
 */
final class ExpectedRows {
    private static final int BATCH_BYTES = 4 << 20;

    private final Connection connection;
    private final RowReader reader;
    private final StreamLayout layout;
    private final String name;
    private final RowTable table;
    private final List<Row> batch = new ArrayList<>();
    private long bytes;

    /** The keys of the rows whose history has no whole version. */
    private final Staging<String> incomplete;

    private @Nullable History history;

    ExpectedRows(Connection connection, RowReader reader, String name) throws SQLException {
        this.connection = connection;
        this.reader = reader;
        this.name = name;
        layout = reader.layout();
        table = new RowTable(layout, name + "_expected");
        incomplete = new Staging<>(
                connection, name + "_incomplete", "row_key text collate \"C\"", (key, out) -> out.text(key));
    }

    void compute() throws SQLException {
        Scripts.run(
                connection,
                "row-histories.sql",
                Map.of(
                        "name",
                        name,
                        "stream",
                        layout.stream().name(),
                        "table",
                        layout.table(),
                        "has_changes",
                        !layout.stream().hasEvents()));
        Sql.eachInSmallFetches(
                connection,
                "select depth, last_key, has_left, c.* from " + name
                        + "_histories h join change_log c on c.ctid = h.entry order by number, depth",
                change -> {
                    if (history == null || change.getInt("depth") == 0) {
                        finishRow();
                        history = new History(change);
                    }
                    history.addEarlier(change);
                });
        finishRow();
        table.insert(connection, batch, 0);
        incomplete.finish();
        Sql.update(connection, "analyze " + name + "_expected");
    }

    private void finishRow() throws SQLException {
        if (history == null) {
            return;
        }
        if (!history.hasWholeVersion) {
            incomplete.add(history.key, history.place.position(), false);
        }
        history.row().ifPresent(batch::add);
        if (bytes >= BATCH_BYTES) {
            table.insert(connection, batch, 0);
            batch.clear();
            bytes = 0;
        }
    }

    /** One row's changes, from its last one back. */
    private final class History {
        final String key;
        final LogPlace place;
        private final String sourceTable;
        private final long recordKey;
        private final boolean lacksSchema;
        private final State lastState;
        private final Values ids;

        /** The columns that have been found, and how many of them come from changes that could be applied. */
        private final List<JsonValue> fields = new ArrayList<>();

        private int appliedFields = -1;

        /** Tells the columns that the changes so far take from the one before. */
        private Predicate<String> isWanted = column -> true;

        private boolean isLast = true;
        private boolean isUnreadable;
        private boolean hasWholeVersion;

        History(ResultSet last) throws SQLException {
            key = last.getString("last_key");
            sourceTable = last.getString("source_table");
            recordKey = last.getLong("record_key");
            lacksSchema = last.getBoolean("lacks_schema");
            lastState = last.getBoolean("has_left") ? State.DELETED : State.valueOf(last.getString("state"));
            Position position = new Position(
                    last.getInt("generation"),
                    last.getInt("part"),
                    last.getLong("kafka_offset"),
                    last.getInt("record_index"));
            place = new LogPlace(
                    last.getLong("kafka_timestamp"),
                    position,
                    last.getLong("source_time"),
                    last.getLong("source_position"));
            Values first = reader.idsOnly(JsonValue.ABSENT)
                    .with(0, last.getBoolean("has_left") ? "" : last.getString("first_id"));
            ids = layout.idColumns().size() > 1 ? first.with(1, last.getString("second_id")) : first;
        }

        void addEarlier(ResultSet change) throws SQLException {
            Effect effect = Effect.valueOf(change.getString("effect"));
            byte[] json = effect == Effect.DELETE ? null : change.getBytes("fields");
            boolean isPartial = effect == Effect.MERGE || effect == Effect.COMPLETE || effect == Effect.REPLACE_KNOWN;
            hasWholeVersion = !isPartial || lastState == State.DELETED;
            isUnreadable |= isLast && json == null;
            if (json != null) {
                bytes += 200 + json.length;
                JsonValue newer = JsonValue.ofObject("", fields);
                JsonSelection.EVERYTHING.read(json).members().stream()
                        .filter(field -> isLast || (isWanted.test(field.name()) && !isReplacedIn(newer, field.name())))
                        .forEach(fields::add);
                // A change that needs a stored row counts only if there is an earlier one that does not.
                appliedFields =
                        effect == Effect.COMPLETE || effect == Effect.REPLACE_KNOWN ? appliedFields : fields.size();
            }
            List<String> unchanged =
                    Objects.requireNonNullElse(Sql.textsOrNull(change, change.findColumn("unchanged")), List.of());
            if (effect == Effect.REPLACE_KNOWN || !unchanged.isEmpty()) {
                isWanted = isWanted.and(unchanged::contains);
            }
            isLast = false;
        }

        Optional<Row> row() {
            if (lastState == State.DELETED || isUnreadable) {
                return Optional.of(layout.row(key, sourceTable, lastState, recordKey, ids, place));
            }
            if (appliedFields < 0) {
                return Optional.empty();
            }
            RowReader.Result result = reader.read(
                    JsonValue.ofObject("", fields.subList(0, appliedFields)), place.timestamp(), lacksSchema);
            return Optional.of(layout.row(key, sourceTable, result.state(), recordKey, result.values(), place));
        }

        /** Whether a newer change has the field, under this name or under another of the same column. */
        private boolean isReplacedIn(JsonValue newer, String field) {
            return !newer.get(field).isAbsent()
                    || layout.columns().stream()
                            .filter(column -> !column.isJoinKey()
                                    && !column.isComposite()
                                    && column.fields().contains(field))
                            .anyMatch(column ->
                                    !RowReader.find(column.fields(), newer).isAbsent());
        }
    }
}
