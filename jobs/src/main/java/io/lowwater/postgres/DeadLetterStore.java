package io.lowwater.postgres;

import io.lowwater.core.Position;
import io.lowwater.format.DeadLetter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Keeps refused records, each once. */
public final class DeadLetterStore implements Store<DeadLetter> {
    private static final long serialVersionUID = 1;

    private static final String INSERT = """
            insert into dead_letters
                (topic, generation, kafka_partition, kafka_offset, record_index, reason, detail, payload,
                                      kafka_key, record_id)
            select * from unnest(?::text[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::text[], ?::text[],
                                 ?::bytea[], ?::bytea[], ?::text[])
            order by 2, 3, 4, 5
            on conflict do nothing""";

    @Override
    public void write(Connection connection, List<DeadLetter> letters) throws SQLException {
        if (letters.isEmpty()) {
            return;
        }
        Sql.update(
                connection,
                INSERT,
                Sql.texts(letters, DeadLetter::topic),
                Sql.longs(letters, letter -> letter.position().generation()),
                Sql.longs(letters, letter -> letter.position().partition()),
                Sql.longs(letters, letter -> letter.position().offset()),
                Sql.longs(letters, letter -> letter.position().index()),
                Sql.texts(letters, DeadLetter::reason),
                Sql.texts(letters, DeadLetter::detail),
                connection.createArrayOf(
                        "bytea", letters.stream().map(DeadLetter::payload).toArray(byte[][]::new)),
                connection.createArrayOf(
                        "bytea", letters.stream().map(DeadLetter::key).toArray(byte[][]::new)),
                letters.stream().map(DeadLetter::recordId).toArray(String[]::new));
    }

    /** Deletes the dead letters that were refused before the time. */
    public static void prune(Pruner pruner, long time) throws SQLException {
        pruner.delete("dead_letters", "dead_letters", "refused_at < from_millis(?)", time);
    }

    @Override
    public int weight(DeadLetter letter) {
        return 1 + (letter.payload().length + (letter.key() == null ? 0 : letter.key().length)) / 512;
    }

    /** Deletes the dead letters of records that are stored whole now. */
    public static void delete(Connection connection, List<Position> positions) throws SQLException {
        if (!positions.isEmpty()) {
            Sql.update(
                    connection,
                    "delete from dead_letters where (generation, kafka_partition, kafka_offset, record_index) in (select * from unnest(?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[]))",
                    Sql.longs(positions, Position::generation),
                    Sql.longs(positions, Position::partition),
                    Sql.longs(positions, Position::offset),
                    Sql.longs(positions, Position::index));
        }
    }
}
