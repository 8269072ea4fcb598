package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.core.Position;
import io.lowwater.format.DeadLetter;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Compares {@code dead_letters} with what the current settings refuse. A range applies to Kafka's timestamps here. */
final class DeadLetterCheck {
    private static final String SAME_PLACE = """
            (d.generation, d.kafka_partition, d.kafka_offset, d.record_index)
                = (e.generation, e.part, e.kafka_offset, e.record_index)
            """;

    private final Connection connection;
    private final Range range;
    private final boolean allTime;
    private final Staging<Expected> expected;

    /** The positions of the records that the settings accept, but whose rows are not compared. A dead letter may be their only copy. */
    private final Staging<Position> uncompared;

    /** The reasons that depend on what was stored when the record came. A value that does not fit its typed column is compared with its row. */
    private static final List<String> UNFORESEEABLE = List.of("behind_horizon", "bad_column");

    private record Expected(DeadLetter letter, boolean inRange) {}

    /** Surplus dead letters are looked for only in a check of all time. */
    DeadLetterCheck(Connection connection, Range range, boolean allTime) throws SQLException {
        this.connection = connection;
        this.range = range;
        this.allTime = allTime;
        uncompared = new Staging<>(connection, "uncompared_records", "", (position, out) -> {});
        expected = new Staging<>(
                connection,
                "refused",
                "in_range boolean, topic text, reason text, detail text, payload bytea, kafka_key bytea, record_id text",
                (row, out) -> out.bool(row.inRange())
                        .text(row.letter().topic())
                        .text(row.letter().reason())
                        .text(row.letter().detail())
                        .bytes(row.letter().payload())
                        .bytes(row.letter().key())
                        .text(row.letter().recordId()));
        Sql.update(
                connection,
                "create temporary table covered (generation int, part int, first bigint, next bigint, last bigint)");
    }

    void expect(DeadLetter letter, long timestamp) {
        expected.add(
                new Expected(letter, timestamp >= range.from() && timestamp < range.to()),
                letter.position(),
                false,
                letter.payload().length);
    }

    /** Lets a dead letter stand whose record is accepted now, but lies behind the horizon. */
    void excludeFromComparison(Position position) {
        if (allTime) {
            uncompared.add(position, position, false);
        }
    }

    /** Lets the dead letters stand whose records are accepted now, but belong to rows that are not compared. The query gives their positions. */
    void excludeFromComparison(String positions) throws SQLException {
        if (allTime) {
            Sql.update(
                    connection,
                    "insert into uncompared_records (generation, part, kafka_offset, record_index) " + positions);
        }
    }

    /** Keeps the repair from deleting the dead letters whose records it has not stored. The query gives their positions. */
    void excludeFromRepair(String positions) throws SQLException {
        if (Sql.exists(connection, "select from letter_differences where not refused")) {
            Sql.update(
                    connection,
                    "delete from letter_differences where not refused and (generation, part, kafka_offset, record_index) in ("
                            + positions + ")");
        }
    }

    /** By partition, the offset after the last message that is refused for an unknown schema now, and was not by the job. */
    Map<Integer, Long> lostSchemas(int generation) throws SQLException {
        expected.finish();
        Map<Integer, Long> ends = new HashMap<>();
        Sql.each(
                connection,
                "select part, max(kafka_offset) + 1 from refused e where generation = ? and reason = 'unknown_schema' "
                        + "and not exists (select from dead_letters d where " + SAME_PLACE + ") group by 1",
                row -> ends.put(row.getInt(1), row.getLong(2)),
                generation);
        return ends;
    }

    /** Records that the partition was read without gaps from {@code first} to {@code end}, and is stored up to {@code next}. */
    void covers(int generation, int partition, long first, long next, long end) throws SQLException {
        Sql.update(connection, "insert into covered values (?, ?, ?, ?, ?)", generation, partition, first, next, end);
    }

    void compare(Findings findings) throws SQLException {
        expected.finish();
        uncompared.finish();
        Sql.update(connection, """
                create temporary table letter_differences as
                select e.generation, e.part, e.kafka_offset, e.record_index, true as refused, d.topic is null as is_missing,
                       format('%s, partition %s, offset %s is %s', e.topic, e.part, e.kafka_offset,
                              case when d.topic is null then 'missing' else 'wrong' end) as what
                from refused e left join dead_letters d on""" + " " + SAME_PLACE + """
                where e.in_range and (d.topic, d.reason, d.payload) is distinct from (e.topic, e.reason, e.payload)
                union all
                select d.generation, d.kafka_partition, d.kafka_offset, d.record_index, false, false,
                       format('%s, partition %s, offset %s is surplus: the current settings do not refuse it',
                              d.topic, d.kafka_partition, d.kafka_offset)
                from dead_letters d join covered c on (c.generation, c.part) = (d.generation, d.kafka_partition)
                where d.reason <> all (?) and""" + " " + allTime + """
                 and ((d.kafka_offset >= c.first and d.kafka_offset < c.next) or d.kafka_offset >= greatest(c.next, c.last))
                and not exists (select from (select generation, part, kafka_offset, record_index from refused union all
                                             select generation, part, kafka_offset, record_index from uncompared_records) e
                                where""" + " " + SAME_PLACE + ")", (Object)
                UNFORESEEABLE.toArray(String[]::new));
        Sql.update(connection, "analyze letter_differences");
        long rows = Sql.one(connection, "select count(*) from refused where in_range", row -> row.getLong(1));
        long left = Scripts.count(
                connection,
                "dead_letters d where not exists (select from refused e where e.in_range and " + SAME_PLACE
                        + ") and not exists (select from letter_differences e where " + SAME_PLACE + ")");
        findings.relation(connection, "dead_letters", rows, 0, left, "letter_differences");
    }

    /** It comes after the repair of the results. While values are spared, a record that other settings accepted gets no dead letter beside them. */
    void repair(Findings findings) throws SQLException {
        if (findings.hasSparedValues()) {
            Sql.update(connection, """
                    delete from letter_differences l using earlier_settings e
                    where is_missing and (e.generation, e.part) = (l.generation, l.part) and l.kafka_offset < e.end_offset""");
        }
        Sql.update(connection, "delete from dead_letters d using letter_differences e where " + SAME_PLACE);
        Sql.update(connection, """
                insert into dead_letters
                    (topic, generation, kafka_partition, kafka_offset, record_index, reason, detail, payload,
                    kafka_key, record_id)
                select topic, generation, part, kafka_offset, record_index, reason, detail, payload, kafka_key, record_id
                from refused join letter_differences using (generation, part, kafka_offset, record_index)
                on conflict do nothing""");
        findings.repaired(Scripts.count(connection, "letter_differences"));
        connection.commit();
    }
}
