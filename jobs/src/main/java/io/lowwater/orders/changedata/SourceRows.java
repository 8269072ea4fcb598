package io.lowwater.orders.changedata;

import io.lowwater.config.Setting;
import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import io.lowwater.orders.changedata.SourceRow.State;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyFirst;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;

/** The statements on {@code source_rows}, or on a temporary table of its form, and on {@code source_floors}. */
final class SourceRows {
    static final String TABLE = "source_rows";

    private static final String PLACE =
            "kafka_timestamp, generation, kafka_partition, kafka_offset, record_index, source_time, source_position";
    static final String COLUMNS =
            "stream, row_key, source_table, state, order_id, record_id, record_key, image, leaves_out, " + PLACE;
    private static final int KEYS_AT_ONCE = 1000;

    private final String table;
    private final CopyRows copier = new CopyRows();

    /** Rows as they were read, each with its physical address, and the same rows to be changed in memory. */
    record Loaded(RowSet rows, IdentityHashMap<SourceRow, String> addresses) {}

    SourceRows(String table) {
        this.table = table;
    }

    /** Keeps floors and adopted rows from changing until the transaction ends. */
    static void lockShared(Connection connection) throws SQLException {
        Catalog.holdHorizons(connection);
        Sql.update(connection, "select pg_advisory_xact_lock_shared('source_rows'::regclass::oid::bigint)");
    }

    /** Waits for all who apply changes, and keeps them waiting until the transaction ends. */
    static void lockExclusive(Connection connection) throws SQLException {
        Catalog.holdHorizons(connection);
        Sql.update(connection, "select pg_advisory_xact_lock('source_rows'::regclass::oid::bigint)");
    }

    /** Reads and locks the rows with these keys, in all tables. */
    Loaded load(Connection connection, Collection<SourceRow.Key> keys) throws SQLException {
        Loaded loaded = new Loaded(new RowSet(), new IdentityHashMap<>());
        Sql.each(
                connection,
                "select " + COLUMNS + ", r.ctid from unnest(?::text[], ?::text[]) as i (s, k) join " + table
                        + " r on row_key = k and stream = s for update of r",
                result -> {
                    SourceRow row = row(result);
                    loaded.rows().put(row);
                    loaded.addresses().put(row, result.getString("ctid"));
                },
                Sql.texts(keys, key -> key.stream().word()),
                Sql.texts(keys, SourceRow.Key::text));
        return loaded;
    }

    /** Writes what has changed since the rows were loaded. If another writer has added one of them, the transaction is to be repeated. */
    void save(Connection connection, Loaded loaded) throws SQLException {
        IdentityHashMap<SourceRow, String> gone = new IdentityHashMap<>(loaded.addresses());
        List<SourceRow> added = new ArrayList<>(loaded.rows().all());
        added.removeIf(row -> gone.remove(row) != null);
        if (!gone.isEmpty()) {
            Sql.update(connection, "delete from " + table + " where ctid = any (?::text[]::tid[])", (Object)
                    gone.values().toArray(String[]::new));
        }
        try {
            if (!added.isEmpty()) {
                added.sort(Comparator.comparing(row -> row.key().text()));
                copier.copy(connection, table, COLUMNS, added, SourceRows::encode);
            }
        } catch (SQLException e) {
            throw CopyFirst.UNIQUE_VIOLATION.equals(e.getSQLState())
                    ? new SQLTransientException("another task has stored the same source row", "40001", e)
                    : e;
        }
    }

    /** The next keys after this one, in order, that have a live row which the floor may cover. */
    List<SourceRow.Key> keysNear(Connection connection, Floor floor, String after) throws SQLException {
        return Sql.list(
                connection,
                "select distinct row_key from " + table
                        + " where row_key > ? and stream = ? and state = 'live' "
                        + "and (? or ? in ('', source_table)) " + "and kafka_timestamp < ? order by 1 limit "
                        + KEYS_AT_ONCE,
                row -> new SourceRow.Key(floor.stream(), row.getString(1)),
                after,
                floor.stream().word(),
                floor.isOnlyTable(),
                floor.table(),
                floor.isTruncate() ? Long.MAX_VALUE : floor.place().timestamp());
    }

    static List<Floor> floors(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                "select stream, source_table, is_only_table, is_truncate, " + PLACE + " from source_floors",
                row -> new Floor(
                        new StreamId(row.getString(1)),
                        row.getString(2),
                        row.getBoolean(3),
                        row.getBoolean(4),
                        place(row, 5)));
    }

    /** Stores the floor, unless a later one for the same rows is stored. The caller holds the exclusive lock. */
    static void raise(Connection connection, Floor floor) throws SQLException {
        if (floors(connection).stream().anyMatch(stored -> stored.hasScopeOf(floor) && !floor.replaces(stored))) {
            return;
        }
        Sql.update(
                connection,
                "delete from source_floors where (stream, source_table, is_truncate) = (?, ?, ?)",
                floor.stream().word(),
                floor.table(),
                floor.isTruncate());
        new CopyRows()
                .copy(
                        connection,
                        "source_floors",
                        "stream, source_table, is_only_table, is_truncate, " + PLACE,
                        List.of(floor),
                        (one, out) -> encode(
                                one.place(),
                                out.text(one.stream().word())
                                        .text(one.table())
                                        .bool(one.isOnlyTable())
                                        .bool(one.isTruncate())));
    }

    private static SourceRow row(ResultSet row) throws SQLException {
        String orderId = row.getString(5);
        return new SourceRow(
                new SourceRow.Key(new StreamId(row.getString(1)), row.getString(2)),
                row.getString(3),
                State.valueOf(row.getString(4).toUpperCase(Locale.ROOT)),
                orderId == null ? null : new RecordIdentity(orderId, row.getString(6), row.getLong(7)),
                row.getBytes(8),
                place(row, 10));
    }

    private static LogPlace place(ResultSet row, int at) throws SQLException {
        return new LogPlace(
                row.getLong(at),
                new Position(row.getInt(at + 1), row.getInt(at + 2), row.getLong(at + 3), row.getInt(at + 4)),
                row.getLong(at + 5),
                row.getLong(at + 6));
    }

    private static void encode(SourceRow row, CopyRows out) {
        out.text(row.key().stream().word())
                .text(row.key().text())
                .text(row.table())
                .text(Setting.word(row.state()));
        RecordIdentity identity = row.identity();
        if (identity == null) {
            out.nulls(3);
        } else {
            out.text(identity.orderId()).text(identity.id()).bigint(identity.key());
        }
        out.bytes(row.image())
                .bool(row.state() == State.LIVE && row.image() != null && RowImage.leavesOut(row.image()));
        encode(row.place(), out);
    }

    private static void encode(LogPlace place, CopyRows out) {
        Position at = place.position();
        out.bigint(place.timestamp())
                .integer(at.generation())
                .integer(at.partition())
                .bigint(at.offset())
                .integer(at.index());
        out.bigint(place.sourceTime()).bigint(place.sourcePosition());
    }
}
