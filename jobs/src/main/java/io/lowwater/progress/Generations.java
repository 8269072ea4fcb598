package io.lowwater.progress;

import io.lowwater.LowwaterException;
import io.lowwater.core.Times;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The topics that the pipeline knows, by their ids in Kafka. */
public final class Generations {
    private Generations() {}

    /**
     * A topic from its creation to its deletion. One that is created again starts its offsets anew, as another generation.
     *
     * @param incompleteSince since when it has lacked what its predecessor held, or what Kafka deleted unread, if it is a late or DWD topic that does;
     *     otherwise {@link Times#NONE}
     */
    public record Generation(int number, String topicId, long incompleteSince) {
        public boolean incomplete() {
            return incompleteSince != Times.NONE;
        }
    }

    /** The newest generation of the topic. */
    public static Optional<Generation> newest(Connection connection, String topic) throws SQLException {
        return Sql.list(
                        connection,
                        "select generation, topic_id, to_millis(incomplete_since) from source_topics where topic = ? order by 1 desc limit 1",
                        row -> new Generation(row.getInt(1), row.getString(2), Sql.longOr(row, 3, Times.NONE)),
                        topic)
                .stream()
                .findFirst();
    }

    /** The newest generation of a topic that {@code init} must have registered. */
    static Generation require(Connection connection, String topic) throws SQLException {
        return newest(connection, topic)
                .orElseThrow(
                        () -> new LowwaterException("the pipeline does not know " + topic + "; run `lowwater init`"));
    }

    /** Starts a generation, unless the topic's id has one already. Returns whether it did. */
    public static boolean open(Connection connection, Topic topic) throws SQLException {
        return Sql.update(
                        connection,
                        "insert into source_topics (topic, topic_id) values (?, ?) on conflict do nothing",
                        topic.name(),
                        topic.id())
                > 0;
    }

    /** Lets the generation go on in a topic that has the same records at the same offsets, under another id. */
    public static void moveTo(Connection connection, Generation generation, Topic topic) throws SQLException {
        Sql.update(
                connection,
                "update source_topics set topic_id = ? where generation = ?",
                topic.id(),
                generation.number());
    }

    /** Appends {@code #GENERATION} to the stored ids of the topic, so that its next generation may have one of them again. */
    public static void close(Connection connection, String topic) throws SQLException {
        Sql.update(
                connection,
                "update source_topics set topic_id = split_part(topic_id, '#', 1) || '#' || generation where topic = ?",
                topic);
    }

    /** Marks the topic's newest generation as incomplete, or as complete again. */
    public static void setIncomplete(Connection connection, Generation generation, boolean incomplete)
            throws SQLException {
        Sql.update(
                connection,
                "update source_topics set incomplete_since = case when ? then now() end where generation = ?",
                incomplete,
                generation.number());
    }

    /** The time at which the generation's progress last moved, in epoch milliseconds, or {@link Times#NONE} if it has stored nothing. */
    public static long lastStored(Connection connection, int generation) throws SQLException {
        return Sql.one(
                connection,
                "select to_millis(max(advanced_at)) from source_progress where generation = ? and accepted > 0",
                row -> Sql.longOr(row, 1, Times.NONE),
                generation);
    }

    /** Whether a record of any generation of one of the topics has been accepted. */
    public static boolean haveRecords(Connection connection, List<String> topics) throws SQLException {
        return Sql.exists(
                connection,
                "select from source_progress join source_topics using (generation) where topic = any (?) and accepted > 0",
                (Object) topics.toArray(String[]::new));
    }

    /** Whether the generation has replaced an earlier one. */
    public static boolean hasPredecessor(Connection connection, String topic, Generation generation)
            throws SQLException {
        return Sql.exists(
                connection, "select from source_topics where topic = ? and generation < ?", topic, generation.number());
    }

    /** Takes back a generation from which nothing has been read. Returns whether it was such a one. */
    public static boolean discardIfUnread(Connection connection, Generation generation) throws SQLException {
        int number = generation.number();
        if (ReaderHealth.isPresenceLockHeld(connection, number)
                || Sql.exists(
                        connection,
                        "select from source_progress where generation = ? and accepted + skipped + refused > 0",
                        number)) {
            return false;
        }
        Sql.update(connection, "delete from source_progress where generation = ?", number);
        Sql.update(connection, "delete from source_topics where generation = ?", number);
        return true;
    }

    /** The topic of each generation, by its number. */
    public static Map<Integer, String> topics(Connection connection) throws SQLException {
        Map<Integer, String> topics = new HashMap<>();
        Sql.each(
                connection,
                "select generation, topic from source_topics",
                row -> topics.put(row.getInt(1), row.getString(2)));
        return topics;
    }
}
