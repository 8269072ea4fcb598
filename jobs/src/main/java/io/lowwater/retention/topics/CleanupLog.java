package io.lowwater.retention.topics;

import io.lowwater.config.Settings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The statements on {@code topic_cleanup}, which has a row for each late topic and each DWD topic. */
public final class CleanupLog {
    private CleanupLog() {}

    /**
     * How far a late topic was stored at some moment.
     *
     * @param offsets by partition, the offset before which every record was stored
     * @param age the time since that moment, by the database's clock
     */
    record TrimPoint(List<Long> offsets, Duration age) {}

    /** The mark of this generation of the topic, if it has one. */
    static Optional<TrimPoint> mark(Connection connection, String topic, int generation) throws SQLException {
        return Sql.list(
                        connection,
                        "select stored_offsets, to_millis(now()) - to_millis(stored_at) from topic_cleanup where topic = ? and generation = ?",
                        row -> new TrimPoint(
                                List.of((Long[]) row.getArray(1).getArray()), Duration.ofMillis(row.getLong(2))),
                        topic,
                        generation)
                .stream()
                .findAny();
    }

    static void setMark(Connection connection, String topic, int generation, long[] offsets) throws SQLException {
        Sql.update(connection, """
                insert into topic_cleanup (topic, generation, stored_offsets, stored_at) values (?, ?, ?, now())
                on conflict (topic) do update
                set generation = excluded.generation, stored_offsets = excluded.stored_offsets, stored_at = now()""", topic, generation, offsets);
    }

    /** Records why old messages stay on the topic, or for null, that nothing keeps them. */
    static void setFailure(Connection connection, String topic, @Nullable String failure) throws SQLException {
        Sql.update(
                connection,
                "insert into topic_cleanup (topic, failure) values (?, ?) on conflict (topic) do update set failure = excluded.failure",
                topic,
                failure);
    }

    /** One sentence for each of the settings' topics whose last cleanup failed. */
    public static List<String> problems(Connection connection, Settings settings) throws SQLException {
        return Sql.list(
                connection,
                "select topic, failure from topic_cleanup where failure is not null and topic = any (?) order by 1",
                row -> "Old messages stay on " + row.getString(1) + ", since " + row.getString(2) + ".",
                (Object) settings.topics().toArray(String[]::new));
    }
}
