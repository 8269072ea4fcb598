package io.lowwater.cli.verify.source;

import io.lowwater.core.Limits;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A column of a source table, and how to read it.
 *
 * @param expression what selects its value; a time is selected as text, with an offset if it is an instant
 * @param searchable its quoted name, if rows can be looked up by it
 */
record Column(
        String name, Kind kind, String expression, @Nullable String searchable) {
    enum Kind {
        TEXT,
        UUID,
        NUMBER,
        FLOAT,
        DOUBLE,
        BOOLEAN,
        JSON,
        BINARY,
        OTHER
    }

    /** Selects just enough of a text to tell that it is too long to be stored, so that no value can fill the heap. */
    static String shortened(String text) {
        return "left(" + text + ", " + (Limits.EXTRA_BYTES + 1) + ")";
    }

    /** Whether it is compared among the other fields. Each connector spells the remaining kinds in its own way. */
    boolean isComparable() {
        return kind != Kind.JSON && kind != Kind.BINARY && kind != Kind.OTHER;
    }

    /** Returns a {@link BigDecimal}, a {@link Boolean} or a {@link String}. */
    @Nullable
    Object read(ResultSet row, int index) throws SQLException {
        if (kind == Kind.BINARY) {
            byte[] bytes = row.getBytes(index);
            return bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
        }
        String text = row.getString(index);
        if (text == null) {
            return null;
        }
        return switch (kind) {
            case NUMBER -> number(text);
            case FLOAT -> number(Float.toString(Float.parseFloat(text)));
            case DOUBLE -> number(Double.toString(Double.parseDouble(text)));
            case BOOLEAN -> row.getBoolean(index);
            default -> text;
        };
    }

    /** The ids as values of the column's own type, which lets the source use an index. Ids that it cannot hold are left out. */
    List<?> keys(List<String> ids) {
        return switch (kind) {
            case NUMBER ->
                ids.stream()
                        .filter(id -> id.matches("-?\\d{1,1000}(\\.\\d{1,1000})?"))
                        .<Object>map(id -> id.matches("-?\\d{1,18}") ? Long.valueOf(id) : new BigDecimal(id))
                        .toList();
            case UUID ->
                ids.stream()
                        .filter(id -> id.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}"))
                        .map(UUID::fromString)
                        .toList();
            default -> ids;
        };
    }

    /** NaN and the infinities stay text. */
    private static Object number(String text) {
        return Limits.isNumber(text) ? new BigDecimal(text) : text;
    }
}
