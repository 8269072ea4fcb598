package io.lowwater.cli.verify.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where a source table has a field that the settings name.
 *
 * @param path the dotted path to it within a column of JSON; empty if it is the whole column
 */
record SourceField(Column column, String path) {
    /** Finds the column of that name, or else the one that the name's dots lead into. */
    static Optional<SourceField> find(List<Column> columns, String name) {
        return columns.stream()
                .filter(column -> column.name().equals(name))
                .map(column -> new SourceField(column, ""))
                .findAny()
                .or(() -> columns.stream()
                        .filter(column -> column.kind() == Column.Kind.JSON && name.startsWith(column.name() + "."))
                        .map(column -> new SourceField(
                                column, name.substring(column.name().length() + 1)))
                        .findFirst());
    }

    /** Takes the field from its column's value. */
    @Nullable
    Object in(@Nullable Object value) {
        if (value == null || path.isEmpty()) {
            return value;
        }
        try {
            JsonValue found = JsonSelection.EVERYTHING
                    .read(value.toString().getBytes(UTF_8))
                    .find(path);
            if (found.isNumber()) {
                return new BigDecimal(found.text());
            }
            if (found.isAbsent() || found.isNull() || found.isContainer()) {
                return null;
            }
            return found.isString() ? found.text() : Boolean.valueOf(found.text());
        } catch (Refusal beyondLimits) {
            // The jobs refuse such JSON too, so this row is in no result.
            return null;
        }
    }
}
