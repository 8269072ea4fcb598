package io.lowwater.dwd.store;

import io.lowwater.core.Position;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The statements on {@code source_floors}. */
public final class Floors {
    private static final String COLUMNS =
            "stream, source_table, is_only_table, is_truncate, kafka_timestamp, generation, kafka_partition, kafka_offset, record_index, source_time, source_position";

    private Floors() {}

    public static List<Floor> all(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                "select " + COLUMNS + " from source_floors",
                row -> new Floor(
                        row.getString(1),
                        row.getString(2),
                        row.getBoolean(3),
                        row.getBoolean(4),
                        new LogPlace(
                                row.getLong(5),
                                new Position(row.getInt(6), row.getInt(7), row.getLong(8), row.getInt(9)),
                                row.getLong(10),
                                row.getLong(11))));
    }

    /** Stores the floor, unless a later one for the same rows is stored. The caller has the stream's exclusive lock. */
    static void raise(Connection connection, Floor floor) throws SQLException {
        if (all(connection).stream().anyMatch(stored -> stored.hasScopeOf(floor) && !floor.replaces(stored))) {
            return;
        }
        LogPlace place = floor.place();
        Position at = place.position();
        Sql.update(
                connection,
                "delete from source_floors where (stream, source_table, is_truncate) = (?, ?, ?)",
                floor.stream(),
                floor.table(),
                floor.isTruncate());
        Sql.update(
                connection,
                "insert into source_floors (" + COLUMNS + ") values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                floor.stream(),
                floor.table(),
                floor.isOnlyTable(),
                floor.isTruncate(),
                place.timestamp(),
                at.generation(),
                at.partition(),
                at.offset(),
                at.index(),
                place.sourceTime(),
                place.sourcePosition());
    }
}
