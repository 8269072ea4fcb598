package io.lowwater.cli.verify.source;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.LowwaterException;
import io.lowwater.config.ColumnType;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.config.TableName;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.dwd.fields.FieldFilter;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies a stream's settings to one source table. A row is a map from a column's name to its value, without the nulls. */
final class RowMapping {
    private final StreamSettings stream;
    private final Times times;
    private final boolean needsTime;
    private final Map<String, SourceField> fields = new HashMap<>();
    private final @Nullable SourceField filtered;
    private final List<Column> others;
    private final Set<String> typedFields = new HashSet<>();

    RowMapping(Settings settings, StreamSettings stream, TableName table, List<Column> columns) {
        this.stream = stream;
        needsTime = settings.dwd().needsTime(stream);
        times = settings.orders().epochUnit().times(settings.timeZone(stream));
        StreamDeclaration kind = stream.declaration();
        for (String field : kind.fields()) {
            List<String> names = stream.inputFields(field);
            String name = names.stream()
                    .filter(one -> SourceField.find(columns, one).isPresent())
                    .findFirst()
                    .orElse(names.get(0));
            boolean required = !name.equals(field)
                    || kind.ids().contains(field)
                    || (field.equals(StreamDeclaration.TIME) && needsTime);
            if (!stream.shape().drops(name)
                    && (required || SourceField.find(columns, name).isPresent())) {
                fields.put(field, require(table, columns, name, kind.fieldSetting(field)));
            }
        }
        RowFilter filter = stream.filter();
        filtered = filter == null ? null : require(table, columns, filter.field(), kind.prefix() + ".filter");
        stream.typedColumns().forEach(column -> typedFields.addAll(column.fields()));
        FieldFilter kept = new FieldFilter(settings.dwd(), stream);
        others = columns.stream()
                .filter(column -> !fields.containsValue(new SourceField(column, "")) && kept.mayKeep(column.name()))
                .toList();
    }

    /** A built-in stream's one standard field of text. */
    static String labelField(StreamDeclaration stream) {
        return stream.values().stream()
                .filter(value -> value.type() == ColumnType.TEXT)
                .findAny()
                .orElseThrow()
                .name();
    }

    /** The columns that a row must be read with. */
    List<Column> columns() {
        return Stream.concat(
                        Stream.concat(fields.values().stream(), Stream.ofNullable(filtered))
                                .map(SourceField::column),
                        others.stream().filter(this::isCompared))
                .distinct()
                .toList();
    }

    /** The names of the other fields that are not compared, for their type or since they have a typed column. */
    List<String> uncompared() {
        return others.stream()
                .filter(column -> !isCompared(column))
                .map(Column::name)
                .toList();
    }

    /** The column of the order id, if rows can be looked up by it. */
    Optional<Column> searchableOrderId() {
        return Optional.ofNullable(fields.get("order_id"))
                .map(SourceField::column)
                .filter(column -> column.searchable() != null);
    }

    boolean passesFilter(Map<String, Object> row) {
        RowFilter filter = stream.filter();
        Object value = value(filtered, row);
        if (filter == null) {
            return true;
        }
        return value instanceof BigDecimal number ? filter.keepsNumber(number) : filter.keeps(unpadded(text(value)));
    }

    /** Returns nothing for a row without an id, or without a time that it needs. */
    Optional<SourceRow> map(Map<String, Object> row) {
        StreamDeclaration kind = stream.declaration();
        String orderId = unpadded(text("order_id", row));
        String id = unpadded(text(kind.idField(), row));
        String written = text("ts", row);
        long time = time(written);
        boolean mayLackTime = !needsTime && (written == null || written.startsWith("0000-00-00"));
        if (orderId == null
                || orderId.isBlank()
                || id == null
                || id.isBlank()
                || (time == Times.NONE && !mayLackTime)) {
            return Optional.empty();
        }
        return Optional.of(new SourceRow(
                kind,
                orderId,
                id,
                time,
                text(labelField(kind), row),
                number(text("quantity", row)),
                number(text(kind.amountField(), row)),
                extra(row)));
    }

    private @Nullable String unpadded(@Nullable String text) {
        return text != null && stream.ignoresPadding() ? text.replaceFirst("(?<! ) +$", "") : text;
    }

    private boolean isCompared(Column column) {
        return column.isComparable() && !typedFields.contains(column.name());
    }

    private String extra(Map<String, Object> row) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        for (Column column : others.stream().filter(this::isCompared).toList()) {
            Object value = row.get(column.name());
            if (value instanceof BigDecimal number) {
                json.put(column.name(), number);
            } else if (value instanceof Boolean flag) {
                json.put(column.name(), flag);
            } else {
                String text = text(value);
                json.put(
                        column.name(),
                        text != null && text.length() > Limits.EXTRA_BYTES ? "(too long to store)" : text);
            }
        }
        return json.toString();
    }

    private long time(@Nullable String text) {
        try {
            return text == null ? Times.NONE : times.parse(text);
        } catch (IllegalArgumentException e) {
            return Times.NONE;
        }
    }

    private @Nullable String text(@Nullable String field, Map<String, Object> row) {
        return text(value(fields.get(field), row));
    }

    /** PostgreSQL cannot hold a NUL. With a stand-in for it, the row shows as one that the results lack. */
    private static @Nullable String text(@Nullable Object value) {
        if (value instanceof BigDecimal number && isModest(number)) {
            return number.stripTrailingZeros().toPlainString();
        }
        return value == null ? null : value.toString().replace('\0', '\uFFFD');
    }

    private static @Nullable String number(@Nullable String text) {
        if (text == null || text.isBlank()) {
            return null;
        }
        return Limits.isNumber(text.strip()) && isModest(new BigDecimal(text.strip())) ? text.strip() : "NaN";
    }

    /** Whether the number can be written out without its exponent. */
    private static boolean isModest(BigDecimal number) {
        return Math.abs((long) number.scale()) <= Limits.NUMBER_LENGTH;
    }

    private static @Nullable Object value(@Nullable SourceField field, Map<String, Object> row) {
        return field == null ? null : field.in(row.get(field.column().name()));
    }

    private static SourceField require(TableName table, List<Column> columns, String name, String setting) {
        return SourceField.find(columns, name)
                .orElseThrow(() -> new LowwaterException("the source's table " + table + " has no column " + name
                        + "; correct " + setting + ", to one of "
                        + columns.stream().map(Column::name).collect(Collectors.joining(", "))));
    }
}
