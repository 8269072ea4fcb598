package io.lowwater.cli.connectors;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;

/** Writes a value in one way, whether it comes from PostgreSQL, MySQL or a DWD row. */
final class Cells {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .build();

    private Cells() {}

    /** Takes the name of a column in the shop, and the column's value as its database prints it. */
    static String ofSource(String column, String text) {
        if (text == null) {
            return "null";
        }
        return switch (column) {
            case "total_amount", "quantity", "amount", "fee" ->
                new BigDecimal(text).stripTrailingZeros().toPlainString();
            case "ts", "packed_at" -> instant(text).toString();
            case "address" -> write(parse(text));
            case "note" -> text.length() > 40 ? text.length() + " letters, hash " + text.hashCode() : text;
            default -> text;
        };
    }

    /** A JSON column must arrive as JSON. Text that holds JSON keeps its quotes here, and so differs. */
    static String ofDwd(String column, JsonNode value) {
        if (value.isNull() || value.isMissingNode()) {
            return "null";
        }
        try {
            return ofSource(column, column.equals("address") ? value.toString() : value.asText());
        } catch (RuntimeException e) {
            return "unreadable " + value;
        }
    }

    /** A time without an offset is in the shop's zone. */
    static Instant instant(String text) {
        String iso = text.replace(' ', 'T');
        return iso.matches(".*T.*[Z+-].*")
                ? OffsetDateTime.parse(iso).toInstant()
                : LocalDateTime.parse(iso).atZone(ShopDatabase.ZONE).toInstant();
    }

    static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String write(JsonNode value) {
        try {
            return JSON.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
