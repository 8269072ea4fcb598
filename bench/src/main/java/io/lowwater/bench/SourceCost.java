package io.lowwater.bench;

import io.lowwater.cli.setup.Setup;
import io.lowwater.cli.term.Text;
import io.lowwater.config.PostgresSettings;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.postgresql.PGConnection;
import org.yaml.snakeyaml.Yaml;

/**
 * Times {@code verify --source} against copying the same rows out of both databases, on a table and on a tenth of it, in the same heap.
 * It writes its rows straight to PostgreSQL, where the source is another database of the same server.
 */
final class SourceCost {
    /** Every column is typed, as {@code discover} would have it. */
    static final Map<String, String> SETTINGS = Map.of(
            "sensors.enabled",
            "false",
            "orders.enabled",
            "false",
            "orders.format",
            "debezium",
            "streams.sales.ts",
            "made_at",
            "streams.sales.columns.customer_id",
            "bigint",
            "streams.sales.columns.amount",
            "numeric",
            "streams.sales.columns.status",
            "text",
            "streams.sales.columns.deliver_on",
            "date",
            "streams.sales.columns.note",
            "text");

    private static final int ROWS = 10_000_000;
    private static final int HEAP_MEGABYTES = 128;
    private static final String DATABASE = "source_cost";

    private static final String TABLE =
            "create table sales (id bigint primary key, made_at timestamptz, customer_id bigint, amount numeric(10, 2), status text, deliver_on date, note text)";

    /** It takes the first and the last id. */
    private static final String VALUES = """
            (select n as id, timestamptz '2024-01-01Z' + n * interval '1 second' as made_at, n % 9973 as customer_id, (n % 100000 / 100.0)::numeric(10, 2) as amount,
                    (array['new', 'paid', 'sent'])[n % 3 + 1] as status, date '2024-01-03' + n / 86400 as deliver_on, 'leave it at door ' || n % 89 as note
             from generate_series(?, ?) n) v""";

    private static final String STORE = """
            insert into ods_sales_rows (record_key, kafka_timestamp, kafka_offset, kafka_partition, updated_at, source_table, row_key, id, ts, customer_id, amount, status, deliver_on, note)
            select id, to_millis(made_at), id, 0, made_at, '%s.public.sales', 'id=' || id, id::text, made_at, customer_id, amount, status, deliver_on, note from\s""".formatted(DATABASE) + VALUES;

    private SourceCost() {}

    /** Takes the settings of an empty pipeline, and a folder of its own. */
    static Measure measure(Map<String, String> given, Path folder) throws IOException, SQLException {
        Settings settings = Settings.of(given);
        Trial.prepareSchema(settings);
        Setup.prepareTopics(settings);
        PostgresSettings server = settings.postgres();
        String address = server.address().replaceFirst("[^/]*$", DATABASE);
        Map<String, String> withSource = new HashMap<>(given);
        withSource.putAll(Map.of(
                "source.url",
                address,
                "source.user",
                server.user(),
                "source.password",
                server.password().reveal()));
        Files.writeString(Files.createDirectories(folder).resolve("lowwater.yaml"), new Yaml().dump(withSource));
        Map<String, Double> figures = new LinkedHashMap<>();
        long wrongRows = 0;
        try (Connection warehouse = Database.connect(server)) {
            Sql.update(warehouse, "create database " + DATABASE);
            try (Connection source = DriverManager.getConnection(
                    address, server.user(), server.password().reveal())) {
                Sql.update(source, TABLE);
                int filled = 0;
                for (int rows : List.of(ROWS / 10, ROWS)) {
                    Sql.update(source, "insert into sales select * from " + VALUES, filled + 1, rows);
                    Sql.update(warehouse, STORE, filled + 1, rows);
                    filled = rows;
                    Sql.update(source, "vacuum analyze sales");
                    Sql.update(warehouse, "vacuum analyze ods_sales_rows");
                    Sql.update(warehouse, "checkpoint");
                    long started = System.nanoTime();
                    copyOut(source, "sales");
                    copyOut(warehouse, "ods_sales");
                    double copying = HistoryCost.millisSince(started);
                    started = System.nanoTime();
                    wrongRows += isFoundEqual(folder, rows) ? 0 : rows;
                    double comparing = HistoryCost.millisSince(started);
                    String size = rows / 1_000_000 + "m";
                    figures.putAll(new TreeMap<>(Map.of(
                            "copy_" + size + "_ms",
                            copying,
                            "compare_" + size + "_ms",
                            comparing,
                            "ratio_" + size,
                            comparing / copying)));
                }
            }
            Sql.update(warehouse, "drop database " + DATABASE);
            Sql.update(warehouse, "drop schema " + server.schema() + " cascade");
        }
        return new Measure(0, 0, 0, HEAP_MEGABYTES, wrongRows, figures);
    }

    private static void copyOut(Connection connection, String relation) throws IOException, SQLException {
        connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyOut("copy (select * from " + relation + ") to stdout", OutputStream.nullOutputStream());
    }

    private static boolean isFoundEqual(Path folder, int rows) throws IOException {
        return MeasuredJvm.runCommand(HEAP_MEGABYTES, folder, "verify", "--source", "--grace=1s")
                .contains("No differences: the " + Text.count(rows, "row") + " checked");
    }
}
