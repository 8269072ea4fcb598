package io.lowwater.cli.discover;

import io.lowwater.config.SourceUrl;
import io.lowwater.dwd.source.ForeignKey;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds out what Debezium needs to follow the planned tables in MySQL. */
final class MysqlCapture {
    private static final String PROPERTIES = """
            %s
            # No other server or replica may have this id.
            database.server.id=%d

            # The connector creates this topic, and keeps the tables' definitions in it. Lowwater does not read those.
            %sschema.history.internal.kafka.topic=%s-schema-history
            include.schema.changes=false

            # By default the largest unsigned numbers overflow, and a year below 100 is moved.
            bigint.unsigned.handling.mode=precise
            enable.time.adjuster=false

            # While the shop is quiet, the connector sends a heartbeat only this often.
            connect.keep.alive.interval.ms=10000
            """;

    private static final List<String> PRIVILEGES =
            List.of("RELOAD", "SHOW DATABASES", "REPLICATION SLAVE", "REPLICATION CLIENT");

    private static final Map<String, String> TLS_MODES = Map.of(
            "verify-full",
            "verify_identity",
            "verify_identity",
            "verify_identity",
            "verify-ca",
            "verify_ca",
            "verify_ca",
            "verify_ca",
            "trust",
            "required",
            "required",
            "required");

    /** The connector's server id is one of a range of this size, which starts at the same number. */
    private static final int SERVER_IDS = 100_000;

    private MysqlCapture() {}

    static Capture of(Connection connection, SourceUrl url, Layer layer, String kafka) throws SQLException {
        List<String> needs = new ArrayList<>();
        Sql.each(connection, "select @@log_bin, @@global.binlog_format, @@global.binlog_row_image", row -> {
            if (!row.getBoolean(1)
                    || !row.getString(2).equals("ROW")
                    || !row.getString(3).equals("FULL")) {
                needs.add(
                        "Its log lacks the rows' values. Start the server with `log_bin`, `binlog_format=ROW` and `binlog_row_image=FULL`.");
            }
        });
        String grants = Sql.list(connection, "show grants", row -> row.getString(1)).stream()
                .filter(grant -> grant.contains(" ON *.* "))
                .collect(Collectors.joining());
        if (!grants.contains("ALL PRIVILEGES") && !PRIVILEGES.stream().allMatch(grants::contains)) {
            needs.add("The user may not read the log. Grant it " + String.join(", ", PRIVILEGES) + " on *.*.");
        }
        for (PlannedTable table : layer.tables()) {
            table.foreignKeys.stream()
                    .filter(ForeignKey::cascades)
                    .forEach(
                            key -> needs.add(
                                    "Before MySQL 9.6, the log lacks the changes that cascade from "
                                            + key.parent().table() + " to "
                                            + table.source.name().table()
                                            + ". Set source.repair to true, so that the audit mends those rows, or have the application change them itself."));
        }
        String access = ConnectorText.line(
                        "database.include.list",
                        layer.tables().stream()
                                .map(table -> Pattern.quote(table.source.name().database())
                                        .replaceAll("^\\\\Q(\\w+)\\\\E$", "$1"))
                                .distinct()
                                .collect(Collectors.joining(",")))
                + url.option("sslMode")
                        .map(mode -> TLS_MODES.get(mode.toLowerCase(Locale.ROOT)))
                        .map(mode -> ConnectorText.line("database.ssl.mode", mode))
                        .orElse("");
        return new Capture(
                "io.debezium.connector.mysql.MySqlConnector",
                PROPERTIES.formatted(
                        access,
                        SERVER_IDS + Math.floorMod(url.database().hashCode(), SERVER_IDS),
                        ConnectorText.line("schema.history.internal.kafka.bootstrap.servers", kafka),
                        Names.topicPrefix(url)),
                needs.stream().distinct().toList());
    }
}
