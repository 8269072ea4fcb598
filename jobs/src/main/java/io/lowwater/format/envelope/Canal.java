package io.lowwater.format.envelope;

import io.lowwater.core.Limits;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal.Reason;
import io.lowwater.format.envelope.Envelope.Operation;
import io.lowwater.format.envelope.Envelope.SourceLog;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Canal's flat messages, which TiCDC and Flink write too. */
final class Canal {
    /** The codes of {@link java.sql.Types} that Canal gives to numeric columns. */
    private static final Set<String> NUMERIC_TYPES = Set.of("-6", "-5", "2", "3", "4", "5", "6", "7", "8");

    /** One label in the declaration of an ENUM or a SET. A quote within it is doubled. */
    private static final Pattern LABEL = Pattern.compile("'((?:[^']|'')*+)'");

    private Canal() {}

    static Envelope read(CharBuffer text) {
        JsonValue message = JsonSelection.EVERYTHING.read(text);
        String type = Envelope.required(message, "type", "Canal");
        JsonValue data = message.get("data");
        if (!type.equals("TRUNCATE")
                && (message.get("isDdl").text().equals("true")
                        || (type.matches("QUERY|TIDB_WATERMARK") && data.isNull()))) {
            return Envelope.notice();
        }
        Operation operation =
                switch (type) {
                    case "INSERT" -> Operation.INSERT;
                    case "INIT" -> Operation.SNAPSHOT;
                    case "UPDATE" -> Operation.SPARSE_UPDATE;
                    case "DELETE" -> Operation.DELETE;
                    case "TRUNCATE" -> Operation.TRUNCATE;
                    default -> throw Envelope.unknown("Canal", "type", type);
                };
        if (operation != Operation.TRUNCATE && !data.isArray()) {
            throw Reason.BAD_ENVELOPE.because(
                    "the message has no array in data, which Canal always writes; check orders.format");
        }
        List<Envelope.Row> rows = new ArrayList<>();
        Iterator<JsonValue> old = message.get("old").members().iterator();
        data.members().forEach(row -> rows.add(new Envelope.Row(row, old.hasNext() ? old.next() : JsonValue.ABSENT)));
        return new Envelope(
                Envelope.tableName(message.get("database"), JsonValue.ABSENT, message.get("table")),
                operation,
                rows,
                Envelope.texts(message.get("pkNames")),
                new SourceLog(
                        SourceLog.numberIn(message.get("es")),
                        SourceLog.numberIn(message.find("_tidb.commitTs")),
                        false,
                        SourceLog.numberIn(message.get("es"))),
                types(message.get("sqlType"), message.get("mysqlType")));
    }

    /** Canal sends every value as text. An id stays as it is written, since it may start with zeros. */
    private static ColumnTypes types(JsonValue sqlTypes, JsonValue mysqlTypes) {
        return (column, isId) -> {
            String declared = mysqlTypes.get(column.name()).text();
            if ((declared.startsWith("enum(") || declared.startsWith("set("))
                    && column.text().matches("-?\\d{1,20}")) {
                return labels(column, declared);
            }
            if (isId
                    || !NUMERIC_TYPES.contains(sqlTypes.get(column.name()).text())
                    || !Limits.isNumber(column.text())) {
                return column;
            }
            BigDecimal number = new BigDecimal(column.text());
            return Math.abs(number.scale()) <= Limits.EXTRA_EXPONENT
                    ? JsonValue.ofNumber(column.name(), number)
                    : column;
        };
    }

    /** Canal sends an ENUM as the number of its label, from 1, and a SET as one bit for each label. The number 0 is MySQL's empty value. */
    private static JsonValue labels(JsonValue column, String declared) {
        List<String> labels = LABEL.matcher(declared)
                .results()
                .map(label -> label.group(1).replace("''", "'"))
                .toList();
        BigInteger number = new BigInteger(column.text());
        boolean isEnum = declared.startsWith("enum");
        if (isEnum && (number.signum() < 0 || number.compareTo(BigInteger.valueOf(labels.size())) > 0)) {
            return column;
        }
        return JsonValue.ofString(
                column.name(),
                IntStream.range(0, labels.size())
                        .filter(i -> isEnum ? number.intValue() == i + 1 : number.testBit(i))
                        .mapToObj(labels::get)
                        .collect(Collectors.joining(",")));
    }
}
