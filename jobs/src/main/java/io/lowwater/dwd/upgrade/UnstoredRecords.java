package io.lowwater.dwd.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.dwd.store.Floor;
import io.lowwater.dwd.store.Floors;
import io.lowwater.dwd.store.Refill;
import io.lowwater.dwd.store.RowSet;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.LateDecoder;
import io.lowwater.format.Refusal;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.DeadLetterStore;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.progress.SettledOffsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Stores the records that an earlier release has left on the late topic. Those are the plain ones, and the change data of release 0.1.0.
 * Release 0.2.0 had a source row for each change, which the upgrade has moved.
 */
public record UnstoredRecords(Settings settings, PipelineSecret secret) {
    /** The field of a copy's typed values that holds the id of a line's or a payment's order. */
    private static final String ORDER_ID = "order id";

    /** It commits as it goes. The joins learn of the rows through the departures. */
    public void store(Connection connection, List<String> messages) throws SQLException {
        Map<String, List<LateDecoder.Fields>> byStream = messages.stream()
                .map(message -> new LateDecoder.Fields(JsonSelection.EVERYTHING.read(message.getBytes(UTF_8))))
                .filter(fields -> fields.id("kind").equals("event") || fields.text("key") == null)
                .collect(Collectors.groupingBy(fields -> fields.id("stream")));
        for (StreamSettings stream : settings.dwd().streams()) {
            List<LateDecoder.Fields> own = byStream.getOrDefault(stream.name(), List.of());
            for (int from = 0; from < own.size(); from += RowTable.PAGE) {
                storePage(connection, stream, own.subList(from, Math.min(own.size(), from + RowTable.PAGE)));
                connection.commit();
            }
        }
    }

    private void storePage(Connection connection, StreamSettings stream, List<LateDecoder.Fields> messages)
            throws SQLException {
        RowWriter writer = new RowWriter(settings, stream);
        StreamState state = writer.layouts().lock(connection, true);
        for (; state.isRekeying(); state = writer.layouts().lock(connection, true)) {
            new Refill(settings, writer, secret).nextPage(connection);
            connection.commit();
        }
        StreamLayout layout = writer.reader().layout();
        EarlierRecords records = new EarlierRecords(settings, stream);
        long horizon = Catalog.holdHorizons(connection).orders();
        List<Row> page = new ArrayList<>();
        List<DeadLetter> letters = new ArrayList<>();
        for (LateDecoder.Fields message : messages) {
            try {
                Row row = read(message, records, layout, state);
                if (row.isLive() && layout.time(row.values()) < horizon) {
                    throw Refusal.behindHorizon(layout.time(row.values()), horizon);
                }
                page.add(row);
            } catch (Refusal refusal) {
                letters.add(refusal.letter(
                        stream.topic(), message.position(), message.message().toJson()));
            }
        }
        new DeadLetterStore().write(connection, SettledOffsets.withoutReplays(connection, letters));
        List<Floor> floors = stream.hasEvents()
                ? List.of()
                : Floors.all(connection).stream()
                        .filter(floor -> floor.stream().equals(stream.name()))
                        .toList();
        RowSet rows = writer.take(connection, state, page);
        for (Row row : page) {
            if (row.isEvent()) {
                rows.putEvent(row);
            } else if (rows.withKey(row.key()).stream()
                    .noneMatch(other -> !other.place().precedes(row.place())
                            && (!other.hasUnknownTable() || other.table().equals(row.table())))) {
                // The row may have been deleted or moved while the message waited, which is the case that is passed
                // over here.
                rows.replace(null, floors.stream().anyMatch(floor -> floor.ends(row)) ? layout.withheld(row) : row);
            }
        }
        writer.saveAndNotify(connection, state, rows);
    }

    private Row read(LateDecoder.Fields message, EarlierRecords records, StreamLayout layout, StreamState state) {
        String typed = message.text("columns");
        boolean isCopy = message.text("side") != null;
        boolean hasSecondId = layout.idColumns().size() > 1;
        String ownId = message.id(isCopy ? "id" : layout.stream().declaration().idField());
        JsonValue typedValues = typed == null ? JsonValue.ABSENT : JsonSelection.EVERYTHING.read(typed.getBytes(UTF_8));
        String firstId =
                !hasSecondId ? ownId : isCopy ? typedValues.get(ORDER_ID).text() : message.id("order_id");
        LogPlace place = LogPlace.inKafka(message.whole("timestamp"), message.position());
        String kind = message.id("kind");
        List<JsonValue> ownTyped = typedValues.members().stream()
                .filter(value -> !value.name().equals(ORDER_ID))
                .toList();
        Values values = kind.equals("withdrawal")
                ? records.ofIds(firstId, ownId)
                : records.ofColumns(
                        firstId,
                        ownId,
                        new String(message.message().toJson(), UTF_8),
                        new String(JsonValue.ofObject("", ownTyped).toJson(), UTF_8),
                        message.text("extra"),
                        null);
        if (kind.equals("event")) {
            return records.event(values, place);
        }
        String key = RowKeys.stored(secret, records.keyOf(values, state.keyColumns()), false);
        return layout.row(
                key,
                Row.UNKNOWN_TABLE + firstId,
                kind.equals("withdrawal") ? State.DELETED : State.LIVE,
                Row.ROW_KEY,
                values,
                place);
    }
}
