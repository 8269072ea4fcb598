package io.lowwater.cli.discover;

import io.lowwater.config.SourceUrl;
import io.lowwater.dwd.source.SourceColumn;
import io.lowwater.dwd.source.ValueKind;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** Finds out what Debezium needs to follow the planned tables in PostgreSQL. */
final class PostgresCapture {
    private static final String OWN_PUBLICATION = "lowwater";

    /** Amazon RDS has a role in place of the attribute. */
    private static final String MAY_REPLICATE = """
            select from pg_roles where (rolname = current_user and (rolsuper or rolreplication)) or (rolname = 'rds_replication' and pg_has_role(oid, 'member'))""";

    /** It finds Lowwater's publication or Debezium's usual one, if that sends every kind of change of all the given tables. */
    private static final String FITTING_PUBLICATION = """
            select pubname from pg_publication p
            where pubname in ('lowwater', 'dbz_publication') and pubinsert and pubupdate and pubdelete and pubtruncate
              and ?::text[]::regclass[] <@ array(select format('%I.%I', schemaname, tablename)::regclass from pg_publication_tables t where t.pubname = p.pubname)
            order by 1 desc""";

    private static final String TABLE = """
            select relreplident = 'f', relreplident = 'd' or exists (select from pg_index where indrelid = c.oid and indisreplident and indisprimary), has_table_privilege(oid, 'select')
            from pg_class c where oid = ?::regclass""";

    private final Connection connection;
    private final List<String> needs = new ArrayList<>();
    private final String user;

    /** Publishing a table without a replica identity would make the shop's own updates of it fail. */
    private boolean isSafeToPublish = true;

    private PostgresCapture(Connection connection) throws SQLException {
        this.connection = connection;
        user = Sql.one(connection, "select quote_ident(current_user)", row -> row.getString(1));
    }

    static Capture of(Connection connection, SourceUrl url, Layer layer) throws SQLException {
        PostgresCapture capture = new PostgresCapture(connection);
        capture.checkServer();
        for (PlannedTable table : layer.tables()) {
            capture.checkTable(table);
        }
        StringBuilder properties = new StringBuilder(ConnectorText.line("database.dbname", url.database()));
        for (String option : List.of("sslmode", "sslrootcert", "sslcert", "sslkey")) {
            url.option(option).ifPresent(value -> properties.append(ConnectorText.line("database." + option, value)));
        }
        properties
                .append(
                        "\n# The slot makes PostgreSQL keep its log for the connector, so drop it if you stop that for good.\nplugin.name=pgoutput\n")
                .append(ConnectorText.line(
                        "slot.name", StringUtils.left("lowwater_" + Names.snakeCase(url.database()), 63)))
                .append(capture.publication(layer));
        return new Capture("io.debezium.connector.postgresql.PostgresConnector", properties.toString(), capture.needs);
    }

    private void checkServer() throws SQLException {
        if (!Sql.exists(connection, "select where current_setting('wal_level') = 'logical'")) {
            needs.add(
                    "Its log lacks the rows' values. Run `alter system set wal_level = logical`, and restart the server.");
        }
        if (!Sql.exists(connection, MAY_REPLICATE)) {
            needs.add("The user may not read the log. Run `alter role " + user + " replication`.");
        }
    }

    private void checkTable(PlannedTable table) throws SQLException {
        String quoted = table.source.quoted();
        List<String> arrays = table.columns.stream()
                .filter(column -> column.isArray()
                        && column.kind() != ValueKind.TEXT
                        && !table.dropped.containsKey(column.name()))
                .map(SourceColumn::name)
                .toList();
        Sql.each(
                connection,
                TABLE,
                row -> {
                    boolean logsWholeRows = row.getBoolean(1);
                    boolean logsPrimaryKey = row.getBoolean(2) && !table.primaryKey.isEmpty();
                    String cure = " Run `alter table " + quoted + " replica identity full`"
                            + (table.source.isPartitioned() ? ", and the same for each partition." : ".");
                    if (!logsWholeRows && !logsPrimaryKey) {
                        isSafeToPublish = false;
                        needs.add("The log does not tell which row of " + table.qualified() + " was updated or deleted."
                                + cure);
                    } else if (!logsWholeRows && !arrays.isEmpty()) {
                        needs.add("A long array in " + table.qualified() + " (" + String.join(", ", arrays)
                                + ") arrives as null when an update leaves it as it was." + cure);
                    }
                    if (!row.getBoolean(3)) {
                        needs.add("The user may not read " + table.qualified() + ". Run `grant select on " + quoted
                                + " to " + user + "`.");
                    }
                },
                quoted);
    }

    /** The connector creates the publication where it may, and where one with the default options will do. */
    private String publication(Layer layer) throws SQLException {
        String[] tables = Sql.texts(layer.tables(), table -> table.source.quoted());
        boolean hasPartitions = layer.tables().stream().anyMatch(table -> table.source.isPartitioned());
        Optional<String> fitting =
                Sql.list(connection, FITTING_PUBLICATION, row -> row.getString(1), (Object) tables).stream()
                        .findFirst();
        boolean isTaken = Sql.exists(connection, "select from pg_publication where pubname = ?", OWN_PUBLICATION);
        boolean connectorCreates = fitting.isEmpty()
                && !isTaken
                && isSafeToPublish
                && !hasPartitions
                && Sql.exists(
                        connection,
                        "select from pg_class where oid = any (?::text[]::regclass[]) having bool_and(pg_has_role(relowner, 'usage')) and has_database_privilege(current_database(), 'create')",
                        (Object) tables);
        if (fitting.isEmpty() && !connectorCreates) {
            needs.add("No publication has all the tables. " + (isSafeToPublish ? "As" : "Last, as")
                    + " their owner, run `"
                    + (isTaken
                            ? "alter publication " + OWN_PUBLICATION + " set"
                            : "create publication " + OWN_PUBLICATION + " for")
                    + " table " + String.join(", ", tables)
                    + (!hasPartitions
                            ? ""
                            : isTaken
                                    ? "; alter publication " + OWN_PUBLICATION + " set (publish_via_partition_root)"
                                    : " with (publish_via_partition_root)")
                    + "`.");
        }
        return ConnectorText.line("publication.name", fitting.orElse(OWN_PUBLICATION))
                + ConnectorText.line("publication.autocreate.mode", connectorCreates ? "filtered" : "disabled");
    }
}
