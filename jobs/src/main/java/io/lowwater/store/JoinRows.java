package io.lowwater.store;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.ingest.Limits;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.ingest.OrderRecord.Kind;
import io.lowwater.ingest.Position;
import io.lowwater.result.JoinRow;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Reads and writes one join's rows. The caller holds the locks of their orders. */
public final class JoinRows {
    private static final int VERSION_BYTES = 2 * Long.BYTES + 3 * Integer.BYTES;

    /** The columns of one side, after its key: time, label, quantity, amount, other fields, version. */
    private static final int SIDE_COLUMNS = 6;

    private static final int COLUMNS = 4 + 2 * SIDE_COLUMNS;

    private final JoinSettings join;
    private final JoinTable table;
    private final String select;
    private final String columns;
    private final CopyRows copier = new CopyRows();

    /**
     * A row as it was read.
     *
     * @param place its {@code ctid}, which holds while its order is locked
     * @param awaited whether it is a padded row that the DWD topic has yet to get
     */
    record Stored(JoinRow.Key key, JoinRow row, String place, boolean awaited) {}

    public JoinRows(JoinSettings join) {
        this.join = join;
        table = JoinTable.of(join.partners());
        String id = join.partners().idField();
        String rest = join.partners().labelField() + ", quantity, amount, "
                + join.partners().noun() + "_extra, partner_version";
        select = "order_id, " + id + ", order_key, " + millis("order_time") + ", user_id, null::numeric, total_amount, "
                + "order_extra, order_version, partner_key, " + millis(table.partnerTime()) + ", " + rest;
        columns = "order_id, " + id + ", order_key, partner_key, due, order_time, user_id, total_amount, order_extra, "
                + "order_version, " + table.partnerTime() + ", " + rest;
    }

    /** Streams the rows that meet the condition, each with the key that it is stored under. */
    public void scan(
            Connection connection, String condition, BiConsumer<JoinRow.Key, JoinRow> visitor, Object... parameters)
            throws SQLException {
        Sql.each(
                connection,
                "select " + select + " from " + table.rows() + " where " + condition,
                row -> visitor.accept(key(row), row(row)),
                parameters);
    }

    List<Stored> load(Connection connection, Collection<String> orderIds) throws SQLException {
        return Sql.list(
                connection,
                "select " + select + ", ctid, due is not null from " + table.rows() + " where order_id = any (?)",
                row -> new Stored(key(row), row(row), row.getString(COLUMNS + 1), row.getBoolean(COLUMNS + 2)),
                (Object) orderIds.toArray(String[]::new));
    }

    /** Inserts the rows. A padded row that is due before {@code announced} counts as sent to the DWD topic. */
    void insert(Connection connection, Collection<JoinRow> rows, long announced) throws SQLException {
        if (!rows.isEmpty()) {
            copier.copy(connection, table.rows(), columns, rows, (row, out) -> encode(row, announced, out));
        }
    }

    /** Goes straight to the rows, without the index. If someone has moved one by hand, their keys find them. */
    void deleteLoaded(Connection connection, List<Stored> rows) throws SQLException {
        String sql = "delete from only " + table.rows() + " where ctid = any (?::text[]::tid[])";
        if (!rows.isEmpty() && Sql.update(connection, sql, (Object) Sql.texts(rows, Stored::place)) < rows.size()) {
            delete(connection, rows.stream().map(Stored::key).toList());
        }
    }

    void delete(Connection connection, Collection<JoinRow.Key> keys) throws SQLException {
        if (keys.isEmpty()) {
            return;
        }
        Sql.update(
                connection,
                "delete from " + table.rows() + " using unnest(?::text[], ?::text[], ?::bigint[], ?::bigint[]) "
                        + "as i (o, p, ok, pk) where order_id = o and "
                        + join.partners().idField() + " = p and order_key = ok and partner_key = pk",
                Sql.texts(keys, JoinRow.Key::orderId),
                Sql.texts(keys, JoinRow.Key::partnerId),
                Sql.longs(keys, JoinRow.Key::orderKey),
                Sql.longs(keys, JoinRow.Key::partnerKey));
    }

    /** Some of the orders with a padded row that is due before the watermark. */
    List<String> dueOrders(Connection connection, long watermark, int limit) throws SQLException {
        return Sql.list(
                connection,
                "select order_id from " + table.rows() + " where due < from_millis(?) order by due limit ?",
                row -> row.getString(1),
                watermark,
                limit);
    }

    /** Returns the orders' padded rows that are due, and marks them as sent. */
    List<JoinRow> takeDue(Connection connection, Collection<String> orderIds, long watermark) throws SQLException {
        // The sum keeps the planner off the index on due, which may cover far more rows than these.
        return Sql.list(
                connection,
                "update " + table.rows() + " set due = null where order_id = any (?) "
                        + "and due + interval '0' < from_millis(?) returning " + select,
                this::row,
                orderIds.toArray(String[]::new),
                watermark);
    }

    private void encode(JoinRow row, long announced, CopyRows out) {
        JoinRow.Key key = row.key();
        out.text(key.orderId()).text(key.partnerId()).bigint(key.orderKey()).bigint(key.partnerKey());
        OrderRecord first = row.first();
        long due = join.latestPartner(first.stream(), first.ts());
        if (row.isPair() || first.isWithdrawal() || !join.type().pads(first.stream()) || due < announced) {
            out.nulls(1);
        } else {
            out.time(Math.max(Limits.EARLIEST_TIME, due));
        }
        side(row.order(), false, out);
        side(row.partner(), true, out);
    }

    private static void side(@Nullable OrderRecord record, boolean withQuantity, CopyRows out) {
        if (record == null) {
            out.nulls(withQuantity ? SIDE_COLUMNS : SIDE_COLUMNS - 1);
            return;
        }
        (record.isWithdrawal() ? out.nulls(1) : out.time(record.ts())).text(record.label());
        if (withQuantity) {
            out.numeric(record.quantity());
        }
        Position at = record.position();
        ByteBuffer version = ByteBuffer.allocate(VERSION_BYTES).putLong(record.timestamp());
        version.putInt(at.generation())
                .putInt(at.partition())
                .putLong(at.offset())
                .putInt(at.index());
        out.numeric(record.amount()).jsonb(record.extra()).bytes(version.array());
    }

    /** The same as {@code to_millis}, without its decimal arithmetic. A double is exact enough up to the year 9999. */
    private static String millis(String column) {
        return "(date_part('epoch', " + column + ") * 1000)::bigint";
    }

    private static JoinRow.Key key(ResultSet row) throws SQLException {
        return new JoinRow.Key(row.getString(1), row.getLong(3), row.getString(2), row.getLong(10));
    }

    private JoinRow row(ResultSet row) throws SQLException {
        OrderRecord order = side(row, 3, OrderStream.ORDERS, "");
        OrderRecord partner = side(row, 4 + SIDE_COLUMNS, join.partners(), row.getString(2));
        return new JoinRow(order, partner);
    }

    /** A row that someone made by hand has no version, and counts as the oldest. */
    private static @Nullable OrderRecord side(ResultSet row, int at, OrderStream stream, String id)
            throws SQLException {
        long key = row.getLong(at);
        long time = Sql.longOr(row, at + 1, JoinRow.NO_SIDE);
        if (key == JoinRow.NO_SIDE && time == JoinRow.NO_SIDE) {
            return null;
        }
        byte @Nullable [] stored = row.getBytes(at + SIDE_COLUMNS);
        ByteBuffer version = ByteBuffer.wrap(stored == null ? new byte[VERSION_BYTES] : stored);
        long timestamp = version.getLong();
        Position position = new Position(version.getInt(), version.getInt(), version.getLong(), version.getInt());
        if (time == JoinRow.NO_SIDE) {
            return OrderRecord.withdrawal(stream, row.getString(1), id, timestamp, position);
        }
        return new OrderRecord(
                stream,
                key == Long.MAX_VALUE ? Kind.ROW : Kind.EVENT,
                row.getString(1),
                id,
                time,
                row.getString(at + 2),
                row.getBigDecimal(at + 3),
                row.getBigDecimal(at + 4),
                row.getString(at + 5),
                timestamp,
                position);
    }
}
