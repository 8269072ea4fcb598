package io.lowwater.format.envelope;

import io.lowwater.config.OrderSettings;
import io.lowwater.config.TableName;
import io.lowwater.core.Limits;
import io.lowwater.format.Decoder;
import io.lowwater.format.Field;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One message of change data, whichever tool wrote it.
 *
 * @param rows empty for a truncate or a notice
 * @param keyColumns the primary key, as the message or its Kafka key names it; empty if neither does
 * @param types null for Debezium without a schema, whose values can only be read by the settings
 */
public record Envelope(
        TableName table,
        Operation operation,
        List<Row> rows,
        List<String> keyColumns,
        SourceLog log,
        @Nullable ColumnTypes types) {

    /** What happened in the source. */
    public enum Operation {
        INSERT,
        /** The connector has read the row from its table, and not from the log. */
        SNAPSHOT,
        /** An update that has every column, though perhaps with a placeholder for an unchanged value. */
        UPDATE,
        /** An update that may lack the columns that it did not change. */
        SPARSE_UPDATE,
        DELETE,
        TRUNCATE,
        /** DDL, a heartbeat or a transaction's boundary, which changes no row. */
        NOTICE
    }

    /** A row's values, and the values that an update replaced. */
    public record Row(JsonValue values, JsonValue old) {}

    /**
     * Where the change stands in the source's own log.
     *
     * @param time its time there in epoch milliseconds, or {@link #UNKNOWN}
     * @param position a number that grows along the log, or {@link #UNKNOWN}
     * @param mayLackOldValues whether a change may have no old values but its primary key, as by default in PostgreSQL
     * @param committedAt when the source made it, in epoch milliseconds, or {@link #UNKNOWN}. It may be rounded down to a second, and so orders no changes.
     */
    public record SourceLog(long time, long position, boolean mayLackOldValues, long committedAt) {
        public static final long UNKNOWN = -1;
        static final SourceLog NONE = new SourceLog(UNKNOWN, UNKNOWN, false, UNKNOWN);

        /** The place of a change whose message tells only when it was made, in this unit. */
        static SourceLog ofCommit(JsonValue time, TimeUnit unit) {
            return new SourceLog(UNKNOWN, UNKNOWN, false, numberIn(time) > 0 ? unit.toMillis(numberIn(time)) : UNKNOWN);
        }

        static long numberIn(JsonValue value) {
            return value.isLong() ? Math.max(UNKNOWN, Long.parseLong(value.text())) : UNKNOWN;
        }
    }

    /** What reads each message of a topic, or throws a {@link Refusal}. It serves one thread. */
    public static Function<Decoder.Element, Envelope> reader(OrderSettings.Format format) {
        return switch (format) {
            case MAXWELL ->
                element -> Maxwell.read(element.text(), element.message().key());
            case CANAL -> element -> Canal.read(element.text());
            case DEBEZIUM -> Debezium.reader();
            case JSON -> throw new IllegalArgumentException("plain records have no envelope");
        };
    }

    public Envelope withoutTable() {
        return new Envelope(TableName.NONE, operation, rows, keyColumns, log, types);
    }

    public static Envelope notice() {
        return new Envelope(TableName.NONE, Operation.NOTICE, List.of(), List.of(), SourceLog.NONE, ColumnTypes.PLAIN);
    }

    /** The names are stored and shown, so they must be as sound as an id. */
    static TableName tableName(JsonValue database, JsonValue schema, JsonValue table) {
        Field name = new Field("the table's name", "");
        TableName whole = new TableName(database.text(), schema.text(), table.text());
        if (Field.exceeds(name.label(whole.toString()), Limits.ID_BYTES / 2)) {
            throw Reason.TOO_LARGE.because("the table's name is longer than " + Limits.ID_BYTES / 2 + " bytes");
        }
        return whole.table().isEmpty() ? TableName.NONE : whole;
    }

    /** A Kafka key that is no JSON object or array names no columns. */
    static JsonValue keyAsJson(byte @Nullable [] key) {
        try {
            return key != null && key.length > 0 && (key[0] == '{' || key[0] == '[')
                    ? JsonSelection.EVERYTHING.read(key)
                    : JsonValue.ABSENT;
        } catch (Refusal notJson) {
            return JsonValue.ABSENT;
        }
    }

    static List<String> texts(JsonValue array) {
        return array.members().stream().map(JsonValue::text).toList();
    }

    static String required(JsonValue object, String name, String tool) {
        JsonValue value = object.get(name);
        if (!value.isString()) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message has no " + name + ", which " + tool + " always writes; check orders.format");
        }
        return value.text();
    }

    static Refusal unknown(String tool, String field, String value) {
        return Reason.BAD_ENVELOPE.because(
                field + " is " + Refusal.quote(value) + ", which " + tool + " does not send; check orders.format");
    }
}
