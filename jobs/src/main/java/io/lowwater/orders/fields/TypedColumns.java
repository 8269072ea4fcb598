package io.lowwater.orders.fields;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ColumnType;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.format.JsonObject;
import io.lowwater.format.JsonValue;
import io.lowwater.postgres.CopyRows;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Moves a record's {@link TypedValues} into PostgreSQL's columns and onto a DWD topic, and reads them back. */
public final class TypedColumns {
    private TypedColumns() {}

    /** Writes one field for each column. */
    public static void copy(List<Typed> columns, @Nullable String json, CopyRows out) {
        List<JsonValue> values = TypedValues.read(columns, json);
        for (int i = 0; i < columns.size(); i++) {
            JsonValue value = values.get(i);
            if (value.isNull()) {
                out.nulls(1);
                continue;
            }
            switch (columns.get(i).type()) {
                case TEXT -> out.text(value.text());
                case BIGINT -> out.bigint(Long.parseLong(value.text()));
                case NUMERIC -> out.numeric(new BigDecimal(value.text()));
                case BOOLEAN -> out.bool(Boolean.parseBoolean(value.text()));
                case DATE -> out.date(LocalDate.parse(value.text()));
                case TIMESTAMPTZ -> out.time(Long.parseLong(value.text()));
                case JSONB -> out.jsonb(new String(value.toJson(), UTF_8));
            }
        }
    }

    /** Adds one member for each column to a message. */
    public static void add(List<Typed> columns, @Nullable String json, JsonObject message) {
        List<JsonValue> values = TypedValues.read(columns, json);
        for (int i = 0; i < columns.size(); i++) {
            Typed column = columns.get(i);
            message.raw(
                    column.column(),
                    new String(TypedValues.shown(column, values.get(i)).toJson(), UTF_8));
        }
    }

    /** An expression of type {@code jsonb} that makes the record's object from the columns. */
    public static String asObject(List<Typed> columns) {
        return columns.isEmpty()
                ? "null::jsonb"
                : columns.stream()
                        .map(column -> "'" + column.field() + "', "
                                + (column.type() == ColumnType.TIMESTAMPTZ
                                        ? "to_millis(" + column.quoted() + ")"
                                        : column.quoted()))
                        .collect(Collectors.joining(", ", "jsonb_build_object(", ")"));
    }

    /** An expression that takes the column's value from the record's object, which the given expression is. */
    public static String fromObject(Typed column, String object) {
        String text = "(" + object + " ->> '" + column.field() + "')";
        return switch (column.type()) {
            case TIMESTAMPTZ -> "from_millis(" + text + "::bigint)";
            case JSONB -> "nullif(" + object + " -> '" + column.field() + "', 'null')";
            default -> text + "::" + column.type().word();
        };
    }
}
