package io.lowwater.dwd.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ColumnType;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.core.Position;
import io.lowwater.dwd.fields.FieldFilter;
import io.lowwater.dwd.fields.OtherFields;
import io.lowwater.dwd.layout.JoinLayouts;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowFields;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.envelope.ColumnTypes;
import io.lowwater.format.envelope.UntypedDebezium;
import io.lowwater.postgres.DeadLetterStore;
import io.lowwater.postgres.PipelineSecret;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one stream's stored rows again under today's settings, a page at a time. That fills new typed columns and join keys, removes
 * dropped fields, and lets a refused row in once its cause is gone. It ends no live row, and needs nothing from Kafka.
 */
public final class Refill {
    private final Settings settings;
    private final RowWriter writer;
    private final PipelineSecret secret;
    private final StreamLayout layout;
    private final RowReader storedReader;
    private final RowKeys keys;
    private final RowFields rowFields;
    private final ColumnTypes untyped;

    /** The fields that only a typed column reads, and that Debezium encodes. */
    private final Set<String> encodedFields = new HashSet<>();

    private boolean exceedsKeep;

    public Refill(Settings settings, RowWriter writer, PipelineSecret secret) {
        this.settings = settings;
        this.writer = writer;
        this.secret = secret;
        layout = writer.reader().layout();
        storedReader = RowReader.ofStored(settings, layout.stream());
        keys = new RowKeys(storedReader);
        rowFields = new RowFields(layout);
        untyped = new UntypedDebezium(settings.orders(), layout.stream());
        layout.stream().typedColumns().stream()
                .filter(column -> column.type() != ColumnType.TEXT)
                .forEach(column -> encodedFields.addAll(column.fields()));
        layout.columns().stream()
                .filter(column -> column.role() != Role.TYPED && !column.isJoinKey())
                .forEach(column -> column.fields().forEach(encodedFields::remove));
    }

    /** Does the next page of the stream's fill, if one is under way. Returns whether more remains. The caller commits. */
    public boolean nextPage(Connection connection) throws SQLException {
        StreamState state = writer.layouts().lock(connection, true);
        List<String> cursor = state.fillCursor();
        if (cursor == null) {
            return false;
        }
        exceedsKeep = false;
        // A name in a stream's `keep` may have gone out of date with a rename, so only `drop` removes a field unasked.
        FieldFilter filter = layout.stream().isDimension()
                ? storedReader.fieldFilter()
                : FieldFilter.dropping(layout.stream().shape());
        List<Row> page = renewPage(connection, state, cursor, filter);
        boolean more = page.size() == RowTable.PAGE;
        writer.layouts()
                .advanceFill(
                        connection, more ? RowTable.cursor(page.get(page.size() - 1)) : null, page.size(), exceedsKeep);
        return more;
    }

    /** Removes the fields that {@code keep} does not list from all rows, and commits as it goes. */
    public void applyKeep(Connection connection) throws SQLException {
        for (List<String> cursor = List.of(); cursor != null; connection.commit()) {
            List<Row> page =
                    renewPage(connection, writer.layouts().lock(connection, true), cursor, storedReader.fieldFilter());
            cursor = page.size() < RowTable.PAGE ? null : RowTable.cursor(page.get(page.size() - 1));
        }
        writer.layouts().markWithinKeep(connection);
        connection.commit();
    }

    /** Returns the page as it was. */
    private List<Row> renewPage(Connection connection, StreamState state, List<String> after, FieldFilter filter)
            throws SQLException {
        List<Row> page = writer.table().page(connection, after, "true", state.formerColumns());
        List<Floor> floors = layout.stream().hasEvents()
                ? List.of()
                : Floors.all(connection).stream()
                        .filter(floor -> floor.stream().equals(layout.stream().name()))
                        .toList();
        Map<Row, Row> renewed = new LinkedHashMap<>();
        List<Position> cured = new ArrayList<>();
        boolean changesViews = false;
        for (Row row : page) {
            Row read = renew(row, state, filter);
            Row next = floors.stream().anyMatch(floor -> floor.ends(read)) ? layout.withheld(read) : read;
            boolean isSame = next.state() == row.state()
                    && next.recordKey() == row.recordKey()
                    && hasSameValues(row.values(), next.values())
                    && state.formerColumns().isEmpty();
            if (!isSame || !next.key().equals(row.key())) {
                renewed.put(row, isSame ? row.withIdentity(next.key(), row.table()) : next);
                changesViews |= !isSame && (row.isLive() || next.isLive());
            }
            if ((row.state() == State.REFUSED && next.isLive())
                    || (row.values().misfits() != null && next.values().misfits() == null)) {
                cured.add(row.place().position());
            }
        }
        DeadLetterStore.delete(connection, cured);
        RowSet rows = writer.take(
                connection,
                state,
                Stream.concat(renewed.keySet().stream(), renewed.values().stream())
                        .toList());
        renewed.forEach((old, next) -> replace(rows, old, next));
        if (changesViews) {
            writer.save(connection, state, rows);
        } else {
            // No topic is published again, but a writer that has just looked for a row under its earlier key took it
            // for gone.
            writer.saveAndNotify(connection, state, rows);
        }
        for (JoinLayouts join : changesViews ? JoinLayouts.all(settings.dwd()) : List.<JoinLayouts>of()) {
            if (join.join().settings().takes(layout.stream().name())) {
                join.restart(connection, true);
            }
        }
        return page;
    }

    /** Two live rows that get the same key both stay, since the new key may be the wrong one. */
    private static void replace(RowSet rows, Row old, Row next) {
        Row stored = rows.find(old.key(), old.table());
        if (stored == null || !stored.place().equals(old.place())) {
            // It was not live, and another row of this page has taken its key.
            return;
        }
        Row other = next.key().equals(old.key()) ? null : rows.find(next.key(), next.table());
        if (other == null || (next.isLive() && !other.isLive())) {
            rows.replace(stored, next);
        } else if (next.isLive() && !next.isEvent()) {
            rows.replace(
                    stored,
                    next.withIdentity(
                            next.key(), Row.UNKNOWN_TABLE + old.place().position()));
        } else {
            rows.replace(
                    stored,
                    new Row(
                            old.key(),
                            old.table(),
                            next.state(),
                            old.recordKey(),
                            next.values(),
                            next.place(),
                            next.updatedAt()));
        }
    }

    private Row renew(Row row, StreamState state, FieldFilter filter) {
        if (!layout.hasFields(row)) {
            return withTodaysKey(row, JsonValue.ABSENT, state, row.state(), row.values());
        }
        JsonValue stored = rowFields.of(row.values());
        JsonValue fields = filter.apply(row.values().lacksSchema() ? decoded(stored) : stored);
        exceedsKeep |= layout.stream().shape().keep() != null
                && !Arrays.equals(storedReader.fieldFilter().apply(fields).toJson(), fields.toJson());
        boolean lacksSchema = row.values().lacksSchema();
        if (row.state() == State.REFUSED) {
            List<String> key = state.keyColumns();
            RowReader.Result result = writer.reader()
                    .read(
                            key == null ? fields : keys.withDerivedId(key, stored, fields),
                            row.place().timestamp(),
                            lacksSchema);
            return withTodaysKey(row, stored, state, result.state(), result.values());
        }
        if (!row.isLive()) {
            return withTodaysKey(row, stored, state, row.state(), storedReader.unread(fields, lacksSchema));
        }
        try {
            Values values = storedReader.values(fields, -1, lacksSchema);
            if (!row.isEvent()) {
                return withTodaysKey(row, stored, state, State.LIVE, values);
            }
            Row event = keys.event(values.with(0, values.firstId()), row.place());
            return event.key().equals(row.key())
                    ? layout.row(row.key(), Row.EVENT, State.LIVE, row.recordKey(), values, row.place())
                    : event;
        } catch (Refusal notUnderTheseSettings) {
            // The row stays as it is but for its dropped fields. Whether it is to go is for a repair to say.
            String others = OtherFields.of(filter.apply(parse(row.values().cells()[layout.extraCell()])), List.of());
            return layout.row(
                    row.key(),
                    row.table(),
                    State.LIVE,
                    row.recordKey(),
                    row.values().with(layout.extraCell(), others),
                    row.place());
        }
    }

    /** A source row gets the primary key that the fill is for, or else the hash of its key if a field of that is to be stored no more. */
    private Row withTodaysKey(Row row, JsonValue fields, StreamState state, State rowState, Values values) {
        List<String> columns = state.keyColumns();
        String readable = columns != null && state.isRekeying() ? keys.readableIfPresent(columns, fields) : null;
        readable = readable == null && row.key().contains("=") ? row.key() : readable;
        if (columns == null || readable == null || row.isEvent()) {
            return layout.row(row.key(), row.table(), rowState, row.recordKey(), values, row.place());
        }
        boolean hashed = keys.mustHash(columns);
        long recordKey = rowState == State.LIVE && !row.isLive() ? keys.recordKey(columns, readable) : row.recordKey();
        return layout.row(
                RowKeys.stored(secret, readable, hashed),
                row.table(),
                rowState,
                hashed && row.key().contains("=") ? RowKeys.salted(secret, recordKey) : recordKey,
                values,
                row.place());
    }

    /** Without a schema, only a field's typed column tells how to decode it. So one that has just got its column is still encoded. */
    private JsonValue decoded(JsonValue fields) {
        List<JsonValue> members = new ArrayList<>();
        for (JsonValue field : fields.members()) {
            try {
                members.add(
                        encodedFields.contains(field.name()) && !field.isNull() ? untyped.decode(field, false) : field);
            } catch (Refusal refusal) {
                members.add(field.isString() ? OtherFields.undecodable(field.name(), refusal) : field);
            }
        }
        return JsonValue.ofObject("", members);
    }

    /** PostgreSQL prints JSON with other spaces than a reader writes it. */
    private boolean hasSameValues(Values stored, Values read) {
        for (int cell = 0; cell < stored.cells().length; cell++) {
            String one = stored.cells()[cell];
            String other = read.cells()[cell];
            boolean isJson =
                    one != null && other != null && layout.columns().get(cell).type() == ColumnType.JSONB;
            if (isJson ? !Arrays.equals(parse(one).toJson(), parse(other).toJson()) : !Objects.equals(one, other)) {
                return false;
            }
        }
        return Objects.equals(stored.misfits(), read.misfits()) && Objects.equals(stored.leftOut(), read.leftOut());
    }

    private static JsonValue parse(@Nullable String json) {
        return json == null ? JsonValue.ABSENT : JsonSelection.EVERYTHING.read(json.getBytes(UTF_8));
    }
}
