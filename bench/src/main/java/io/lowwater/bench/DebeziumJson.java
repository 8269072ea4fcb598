package io.lowwater.bench;

import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one table's messages as Debezium's PostgreSQL connector does, with schemas. Flink SQL can read them only with old values and with
 * decimals as text, so they are those of {@code REPLICA IDENTITY FULL} and {@code decimal.handling.mode=string}.
 */
final class DebeziumJson {
    private static final String SOURCE = struct(
            "io.debezium.connector.postgresql.Source",
            "source",
            "string version",
            "string connector",
            "string name",
            "int64 ts_ms",
            "string snapshot",
            "string db",
            "string sequence",
            "int64 ts_us",
            "int64 ts_ns",
            "string schema",
            "string table",
            "int64 txId",
            "int64 lsn",
            "int64 xmin");
    private static final String TRANSACTION =
            struct("event.block", "transaction", "string id", "int64 total_order", "int64 data_collection_order");

    private final String table;
    private final String keyStart;
    private final String valueStart;

    /** Each column is a type and a name. The first so many are the primary key. */
    DebeziumJson(String table, int keyColumns, String... columns) {
        this.table = table;
        String name = "shop.public." + table;
        keyStart = start(name + ".Key", fields(Arrays.copyOf(columns, keyColumns)));
        valueStart = start(
                name + ".Envelope",
                String.join(
                        ",",
                        struct(name + ".Value", "before", columns),
                        struct(name + ".Value", "after", columns),
                        SOURCE,
                        TRANSACTION,
                        fields("string op", "int64 ts_ms", "int64 ts_us", "int64 ts_ns")));
    }

    String key(String members) {
        return keyStart + "{" + members + "}}";
    }

    /** An insert has no row before it. */
    String value(@Nullable String before, String after, long committed, long lsn) {
        String times = "\"ts_ms\":" + committed + ",\"ts_us\":" + committed + "000,\"ts_ns\":" + committed + "000000";
        return valueStart + "{\"before\":" + before + ",\"after\":" + after
                + ",\"source\":{\"version\":\"3.1.1.Final\",\"connector\":\"postgresql\",\"name\":\"shop\"," + times
                + ",\"snapshot\":\"false\",\"db\":\"shop\",\"sequence\":\"[\\\"" + lsn + "\\\",\\\"" + lsn
                + "\\\"]\",\"schema\":\"public\",\"table\":\""
                + table + "\",\"txId\":" + lsn / 100 + ",\"lsn\":" + lsn
                + ",\"xmin\":null},\"transaction\":null,\"op\":\""
                + (before == null ? "c" : "u") + "\"," + times + "}}";
    }

    private static String start(String name, String fields) {
        return "{\"schema\":{\"type\":\"struct\",\"fields\":[" + fields + "],\"optional\":false,\"name\":\"" + name
                + "\"},\"payload\":";
    }

    private static String struct(String name, String field, String... columns) {
        return "{\"type\":\"struct\",\"fields\":[" + fields(columns) + "],\"optional\":true,\"name\":\"" + name
                + "\",\"field\":\"" + field + "\"}";
    }

    private static String fields(String... columns) {
        return Stream.of(columns)
                .map(column -> "{\"type\":\"" + column.replace(" ", "\",\"optional\":true,\"field\":\"") + "\"}")
                .collect(Collectors.joining(","));
    }
}
