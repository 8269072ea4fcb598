package io.lowwater.cli.verify.source;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where a source table has a field that the settings name.
 *
 * @param path the dotted path to it within a column of JSON; empty if it is the whole column
 */
record SourceField(Column column, String path) {
    private static final ObjectMapper JSON =
            new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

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
            JsonNode node = descend(JSON.readTree(value.toString()), path);
            if (node.isNumber()) {
                return node.decimalValue();
            }
            return node.isBoolean() ? (Object) node.booleanValue() : node.textValue();
        } catch (JsonProcessingException e) {
            // The parser's limits are wider than the pipeline's, so this row is in no result either.
            return null;
        }
    }

    private static JsonNode descend(JsonNode node, String path) {
        int dot = path.indexOf('.');
        return dot < 0 || node.has(path)
                ? node.path(path)
                : descend(node.path(path.substring(0, dot)), path.substring(dot + 1));
    }
}
