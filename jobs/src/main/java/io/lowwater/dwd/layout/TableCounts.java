package io.lowwater.dwd.layout;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.Setting;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.config.TablePattern;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Change.Outcome;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How many records of each table were read or skipped, and what that suggests about the settings. */
public final class TableCounts {
    private static final int TABLES_SHOWN = 8;

    /** What follows a table's name in that of its shard or partition, as in {@code orders_03} or {@code orders_y2026m12}. */
    private static final String PART = "(_?[a-z]{0,4}_?\\d.*|_default)?";

    private final Map<Outcome, Map<TableName, Long>> counts = new EnumMap<>(Outcome.class);

    /** The counts of all that the pipeline has applied. */
    public static TableCounts stored(Connection connection) throws SQLException {
        TableCounts all = new TableCounts();
        Sql.each(
                connection,
                "select outcome, database_name, schema_name, table_name, sum(records) from source_tables group by 1, 2, 3, 4",
                row -> all.add(
                        Outcome.valueOf(row.getString(1).toUpperCase(Locale.ROOT)),
                        new TableName(row.getString(2), row.getString(3), row.getString(4)),
                        row.getLong(5)));
        return all;
    }

    /** Adds the changes to the stored counts, but for those that a replay brings again. */
    public static void add(Connection connection, List<Change> changes) throws SQLException {
        Map<List<Object>, List<Change>> groups = changes.stream()
                .collect(Collectors.groupingBy(
                        change -> List.of(change.place().position().partitionId(), change.table(), change.outcome())));
        List<Change> firsts =
                groups.values().stream().map(group -> group.get(0)).toList();
        Sql.update(
                connection,
                """
                insert into source_tables as t
                select source, database_name, schema_name, table_name, outcome, count(*), max(kafka_offset),
                       case when max(snapshot_offset) >= min(kafka_offset) then clock_timestamp() end
                from unnest(?::bigint[], ?::text[], ?::text[], ?::text[], ?::text[], ?::text[], ?::bigint[])
                         as i (source, database_name, schema_name, table_name, outcome, offsets, snapshot_offset)
                     left join source_tables counted using (source, database_name, schema_name, table_name, outcome),
                     unnest(offsets::bigint[]) as kafka_offset
                where kafka_offset > coalesce(counted.last_offset, -1)
                group by 1, 2, 3, 4, 5 order by 1, 2, 3, 4, 5
                on conflict (source, database_name, schema_name, table_name, outcome)
                do update set records = t.records + excluded.records, last_offset = excluded.last_offset, snapshot_at = coalesce(excluded.snapshot_at, t.snapshot_at)
                where excluded.last_offset > t.last_offset""",
                Sql.longs(firsts, change -> change.place().position().partitionId()),
                Sql.texts(firsts, change -> change.table().database()),
                Sql.texts(firsts, change -> change.table().schema()),
                Sql.texts(firsts, change -> change.table().table()),
                Sql.texts(firsts, change -> Setting.word(change.outcome())),
                Sql.texts(groups.values(), group -> group.stream()
                        .map(change -> Long.toString(change.place().position().offset()))
                        .collect(Collectors.joining(",", "{", "}"))),
                Sql.longs(groups.values(), group -> group.stream()
                        .filter(Change::isOfSnapshot)
                        .mapToLong(change -> change.place().position().offset())
                        .max()
                        .orElse(-1)));
    }

    /** When a row of a connector's snapshot was last stored, or {@link Times#NONE}. */
    public static long lastSnapshotAt(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select to_millis(max(snapshot_at)) from source_tables",
                row -> Sql.longOr(row, 1, Times.NONE));
    }

    public void add(Outcome outcome, TableName table, long records) {
        counts.computeIfAbsent(outcome, key -> new HashMap<>()).merge(table, records, Long::sum);
    }

    /** The skipped records, by cause and then by table, with the most first. */
    public Map<Outcome, List<Map.Entry<TableName, Long>>> skipped() {
        Map<Outcome, List<Map.Entry<TableName, Long>>> skipped = new EnumMap<>(Outcome.class);
        counts.forEach((outcome, tables) -> {
            if (outcome != Outcome.READ && outcome != Outcome.REFUSED) {
                skipped.put(
                        outcome,
                        tables.entrySet().stream()
                                .sorted(Map.Entry.<TableName, Long>comparingByValue()
                                        .reversed()
                                        .thenComparing(entry -> entry.getKey().toString()))
                                .toList());
            }
        });
        return skipped;
    }

    /** One sentence for each stream that seems to miss a table, or to take one too many. */
    public List<String> warnings(DwdSettings dwd) {
        List<String> warnings = new ArrayList<>();
        for (StreamSettings stream :
                dwd.streams().stream().filter(StreamSettings::isChangeData).toList()) {
            String setting = stream.prefix() + ".table";
            List<TableName> missed = tables(Outcome.OTHER_TABLE)
                    .filter(table ->
                            StreamSettings.readerOf(dwd.streams(), table).isEmpty() && resembles(stream, table))
                    .toList();
            if (!missed.isEmpty()) {
                warnings.add("the rows of " + names(missed) + " are skipped; if they are "
                        + stream.name() + ", set " + setting + "="
                        + stream.tables().stream()
                                .map(item -> item.hasWildcard() ? item.toString() : item + "*")
                                .collect(Collectors.joining(",")));
            }
            for (TablePattern item : stream.tables()) {
                List<TableName> taken = tables(Outcome.READ)
                        .filter(table -> !table.toString().equals(table.table()) && item.matches(table))
                        .toList();
                if (!item.hasWildcard() && taken.size() > 1) {
                    warnings.add(names(taken) + " are read as one table; name the right one in " + setting
                            + " or, if they are shards, set it to *."
                            + taken.get(0).table());
                }
            }
        }
        return warnings;
    }

    /** The tables that no stream read when their changes came. */
    Stream<TableName> skippedTables() {
        return tables(Outcome.OTHER_TABLE);
    }

    private Stream<TableName> tables(Outcome outcome) {
        return counts.getOrDefault(outcome, Map.of()).keySet().stream()
                .sorted(Comparator.comparing(TableName::toString));
    }

    /** A table of the very same name is in another schema, which the setting has left out on purpose. */
    private static boolean resembles(StreamSettings stream, TableName table) {
        return stream.tables().stream()
                .map(item -> item.toString().replaceFirst(".*\\.", ""))
                .anyMatch(name ->
                        !table.table().equals(name) && table.table().matches("(?i)" + Pattern.quote(name) + PART));
    }

    private static String names(List<TableName> tables) {
        return tables.stream().limit(TABLES_SHOWN).map(TableName::toString).collect(Collectors.joining(", "))
                + (tables.size() > TABLES_SHOWN ? " and " + (tables.size() - TABLES_SHOWN) + " more" : "");
    }
}
