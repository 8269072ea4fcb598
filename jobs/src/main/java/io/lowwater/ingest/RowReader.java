package io.lowwater.ingest;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.ingest.OrderRecord.Kind;
import io.lowwater.ingest.Refusal.Reason;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Makes one stream's records from JSON objects. */
final class RowReader {
    private final StreamSettings stream;
    private final Times times;
    private final long maxFuture;
    private final Field orderId;
    private final Field ts;
    private final @Nullable Field id;
    private final Field label;
    private final @Nullable Field quantity;
    private final Field amount;

    RowReader(Settings settings, StreamSettings stream) {
        this.stream = stream;
        times = new Times(settings.timeZone(), settings.orders().epochUnit());
        maxFuture = settings.maxFuture().toMillis();
        OrderStream kind = stream.stream();
        orderId = field(stream, "order_id");
        ts = field(stream, "ts");
        id = kind == OrderStream.ORDERS ? null : field(stream, kind.idField());
        label = field(stream, kind.labelField());
        quantity = kind == OrderStream.LINES ? field(stream, "quantity") : null;
        amount = field(stream, kind.amountField());
    }

    /** Whether this stream's rows come from the table. */
    boolean reads(String database, String table) {
        return stream.table().equals(table) || stream.table().equals(database + "." + table);
    }

    boolean keeps(Json json, int row) {
        RowFilter filter = stream.filter();
        if (filter == null) {
            return true;
        }
        int node = json.find(row, filter.field());
        return filter.keeps(json.isNull(node) ? null : json.text(node));
    }

    OrderRecord record(Kind kind, Json json, int row, Columns columns, Message message, int index) {
        int orderNode = find(json, row, orderId);
        int idNode = find(json, row, id);
        int tsNode = find(json, row, ts);
        int labelNode = find(json, row, label);
        int quantityNode = find(json, row, quantity);
        int amountNode = find(json, row, amount);
        String order = orderId.id(json, orderNode);
        String own = id == null ? "" : id.id(json, idNode);
        long time = columns.time(ts, times, json, ts.require(json, tsNode));
        ts.checkNotFuture(time, message, maxFuture);
        String extra = Extras.of(
                json,
                row,
                node -> node == orderNode
                        || node == idNode
                        || node == tsNode
                        || node == labelNode
                        || node == quantityNode
                        || node == amountNode,
                columns);
        return new OrderRecord(
                stream.stream(),
                kind,
                order,
                own,
                time,
                label(json, labelNode),
                decimal(quantity, json, quantityNode, columns),
                decimal(amount, json, amountNode, columns),
                extra,
                message.timestamp(),
                message.position(index));
    }

    /** The end of the row whose ids are in {@code changed}, or where that lacks them, in {@code row}. */
    OrderRecord withdrawal(Json json, int changed, int row, Message message, int index) {
        return OrderRecord.withdrawal(
                stream.stream(),
                id(orderId, json, changed, row),
                id == null ? "" : id(id, json, changed, row),
                message.timestamp(),
                message.position(index));
    }

    private static String id(Field field, Json json, int changed, int row) {
        int node = json.find(changed, field.path());
        return field.id(json, json.isNull(node) ? json.find(row, field.path()) : node);
    }

    private @Nullable String label(Json json, int node) {
        if (json.isNull(node)) {
            return null;
        }
        if (json.isContainer(node)) {
            throw Reason.BAD_TEXT.because(label.path() + " is " + json.text(node) + "; expected text or a number");
        }
        return Texts.label(label.path(), json.text(node));
    }

    private static @Nullable BigDecimal decimal(@Nullable Field field, Json json, int node, Columns columns) {
        if (field == null || json.isNull(node)) {
            return null;
        }
        BigDecimal usual = columns.equals(Columns.PLAIN) ? FastNumbers.decimal(json, node) : null;
        if (usual != null) {
            return usual;
        }
        String text = columns.number(field, json, node);
        return text.isBlank() ? null : Numbers.decimal(field.path(), text);
    }

    private static int find(Json json, int row, @Nullable Field field) {
        return field == null ? Json.ABSENT : json.find(row, field.path());
    }

    private static Field field(StreamSettings stream, String name) {
        return new Field(
                stream.fields().getOrDefault(name, name),
                stream.stream().prefix() + ".fields." + name.replace('_', '-'));
    }
}
