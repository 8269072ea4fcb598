package io.lowwater.progress;

import io.lowwater.core.Position;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;

/** How many of each partition's records went to a late topic. Partitions are named as by {@link Position#source()}. */
public final class LateCounts {
    private LateCounts() {}

    /** For each partition, the offset below which its records are counted already. */
    public static Map<Long, Long> countedOffsets(Connection connection) throws SQLException {
        Map<Long, Long> offsets = new HashMap<>();
        Sql.each(
                connection,
                "select generation, kafka_partition, next_offset from source_progress",
                row -> offsets.put(Position.partitionId(row.getInt(1), row.getInt(2)), row.getLong(3)));
        return offsets;
    }

    /** Adds to the counts, in the order in which {@link SourceProgress#advance} locks their rows. */
    public static void add(Connection connection, SortedMap<Long, Long> counts) throws SQLException {
        for (Map.Entry<Long, Long> count : counts.entrySet()) {
            Position partition = Position.in(count.getKey(), 0, 0);
            Sql.update(
                    connection,
                    "update source_progress set late = late + ? where generation = ? and kafka_partition = ?",
                    count.getValue(),
                    partition.generation(),
                    partition.partition());
        }
    }

    /** The count of a source topic's generation. That of a late topic is what releases up to 0.2.0 read from it. */
    public static long of(Connection connection, int generation) throws SQLException {
        return Sql.number(
                connection, "select coalesce(sum(late), 0) from source_progress where generation = ?", generation);
    }
}
