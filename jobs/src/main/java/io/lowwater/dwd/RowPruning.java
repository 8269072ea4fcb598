package io.lowwater.dwd;

import io.lowwater.config.DwdSettings;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.postgres.Pruner;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the rows that nothing from a horizon on can pair with. A row goes only together with all that share a join key with it, in any
 * join, since a partner that stayed would turn into an unmatched row. A row without a time goes by the Kafka timestamp of its last change.
 */
public final class RowPruning {
    private static final int KEYS_AT_ONCE = 1000;

    private final Pruner pruner;
    private final Connection connection;
    private final DwdSettings dwd;
    private final long horizon;

    private RowPruning(Pruner pruner, DwdSettings dwd, long horizon) {
        this.pruner = pruner;
        this.dwd = dwd;
        this.horizon = horizon;
        connection = pruner.connection();
    }

    /** It commits as it goes. */
    public static void prune(Pruner pruner, DwdSettings dwd, long horizon) throws SQLException {
        if (!dwd.isEmpty()) {
            new RowPruning(pruner, dwd, horizon).run();
        }
    }

    private void run() throws SQLException {
        List<StreamLayout> streams = StreamLayout.all(dwd).stream()
                .filter(layout -> !layout.stream().isDimension())
                .toList();
        Sql.update(connection, """
                set local enable_seqscan = on; set local enable_hashjoin = on; set local enable_mergejoin = on;
                drop table if exists pg_temp.doomed;
                create temporary table doomed (stream text, first_id text collate "C", row_key text collate "C", source_table text collate "C",
                                               kafka_offset bigint, join_keys text[] collate "C", first_key text collate "C")""");
        for (StreamLayout stream : streams) {
            listRowsBehindHorizon(stream);
            pruner.count(stream.stream().relation(), 0);
        }
        Sql.update(
                connection,
                "create index on doomed (first_key); create index on doomed (first_id, row_key); analyze doomed");
        for (boolean more = true; more; ) {
            more = spareRowsWithPartners(null);
        }
        connection.commit();
        // The rows of one order have the same first key in all their streams, and so go in one transaction.
        Sql.inPages(connection, "first_key", "doomed", KEYS_AT_ONCE, page -> {
            // A row may have changed, or have gained a partner, since it was listed.
            spareRowsWithPartners(page);
            delete(streams, page.toArray(String[]::new));
            connection.commit();
        });
        Sql.update(connection, "drop table doomed");
        for (StreamLayout stream : StreamLayout.all(dwd)) {
            pruner.delete(
                    null,
                    stream.table(),
                    (stream.stream().isDimension() ? "row_state = 'deleted'" : "row_state <> 'live'")
                            + " and kafka_timestamp < ?",
                    horizon);
        }
        for (Join join : Join.all(dwd)) {
            pruner.delete(null, join.keys().name(), "changed_at < from_millis(?) and " + hasNoRow(join), horizon);
        }
    }

    private void listRowsBehindHorizon(StreamLayout stream) throws SQLException {
        List<Side> sides = Side.allOf(dwd, stream.stream().name());
        long time = horizon
                - sides.stream()
                        .mapToLong(side -> Math.max(0, side.join().patience(side.isLeft())))
                        .max()
                        .orElse(0);
        List<String> keys = Stream.concat(
                        sides.stream().map(side -> side.keyColumn().quoted()), Stream.of(stream.firstIdColumn()))
                .toList();
        Sql.update(
                connection,
                """
                insert into doomed select ?, %s, row_key, source_table, kafka_offset, array[%s], coalesce(%2$s) from %s
                where %s and (ts < from_millis(?) or (ts is null and kafka_timestamp < ?))""".formatted(stream.firstIdColumn(), String.join(", ", keys), stream.table(), RowTable.IS_LIVE),
                stream.stream().name(),
                time,
                time);
    }

    /** Takes off the list each row that shares a join key with a row that stays, among the rows with these first keys or, for null, all. Returns whether there was any. */
    private boolean spareRowsWithPartners(@Nullable List<String> firstKeys) throws SQLException {
        int spared = 0;
        String among = firstKeys == null ? "?::text[] is null" : "first_key = any (?)";
        Object keys = firstKeys == null ? null : firstKeys.toArray(String[]::new);
        for (Join join : Join.all(dwd)) {
            for (Side own : join.sides()) {
                for (Side other : join.sides()) {
                    spared += Sql.update(
                            connection,
                            """
                            with kept as materialized (
                                select listed.join_key from (select distinct %1$s as join_key from doomed where stream = '%2$s' and %3$s) listed
                                where exists (select from %4$s r where r.%5$s = listed.join_key and %6$s and not exists (select from doomed d where %7$s)))
                            delete from doomed where stream = '%2$s' and %3$s and (%1$s in (table kept)) is true""".formatted(
                                            listedKey(own),
                                            own.stream().name(),
                                            among,
                                            other.layout().table(),
                                            other.keyColumn().quoted(),
                                            RowTable.IS_LIVE,
                                            isListed(other.layout())),
                            keys,
                            keys);
                }
            }
        }
        return spared > 0;
    }

    private void delete(List<StreamLayout> streams, String[] firstKeys) throws SQLException {
        for (StreamLayout stream : streams) {
            String chosen = " where d.first_key = any (?) and " + isListed(stream);
            pruner.count(
                    stream.stream().relation(),
                    pruner.isDryRun()
                            ? Sql.number(
                                    connection,
                                    "select count(*) from " + stream.table() + " r, doomed d" + chosen,
                                    (Object) firstKeys)
                            : Sql.update(
                                    connection, "delete from " + stream.table() + " r using doomed d" + chosen, (Object)
                                            firstKeys));
        }
        for (Join join : pruner.isDryRun() ? List.<Join>of() : Join.all(dwd)) {
            for (Side side : join.sides()) {
                // A key that a writer has locked is left for a later time, since waiting for it could deadlock.
                Sql.update(
                        connection,
                        """
                        delete from %1$s where join_key = any (array(
                            select join_key from %1$s where join_key = any (array(select %2$s from doomed where stream = ? and first_key = any (?))) and %3$s
                            for update skip locked))""".formatted(join.keys().name(), listedKey(side), hasNoRow(join)),
                        side.stream().name(),
                        firstKeys);
            }
        }
    }

    private String listedKey(Side side) {
        return "join_keys[" + (1 + Side.allOf(dwd, side.stream().name()).indexOf(side)) + "]";
    }

    /** The condition that the listed row {@code d} is the stored row {@code r}, in the same version. */
    private static String isListed(StreamLayout stream) {
        return "(d.stream, d.first_id, d.row_key, d.source_table, d.kafka_offset) = ('%s', r.%s, r.row_key, r.source_table, r.kafka_offset)"
                .formatted(stream.stream().name(), stream.firstIdColumn());
    }

    private static String hasNoRow(Join join) {
        return join.sides().stream()
                .map(side -> "not exists (select from %s r where r.%s = %s.join_key and %s)"
                        .formatted(
                                side.layout().table(),
                                side.keyColumn().quoted(),
                                join.keys().name(),
                                RowTable.IS_LIVE))
                .collect(Collectors.joining(" and "));
    }
}
