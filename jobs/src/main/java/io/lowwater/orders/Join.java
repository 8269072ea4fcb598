package io.lowwater.orders;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.SideColumns;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.JsonObject;
import io.lowwater.orders.OrderRecord.Kind;
import io.lowwater.orders.OrderRecord.Placement;
import io.lowwater.orders.fields.FieldFilter;
import io.lowwater.orders.fields.TypedColumns;
import java.io.Serializable;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The one description of a join: its two sides, its bounds, its tables and its topic. The operator, the stores and the
 * commands take every name from here.
 *
 * <p>The code and the tables speak of orders and their partners. In a declared join, an "order" is all that has one key, the
 * column {@code order_id} holds that key, and the partners are the right side.
 */
public record Join(JoinSettings settings, Side left, Side right) implements Serializable {
    /**
     * One side of a join.
     *
     * @param role what the names of its internal columns start with
     * @param placement that of its records
     */
    public record Side(
            StreamSettings source,
            String role,
            SideColumns columns,
            @Nullable Placement placement) implements Serializable {
        public StreamId stream() {
            return source.id();
        }

        public String timeColumn() {
            return columns.time();
        }

        public String keyColumn() {
            return role + "_key";
        }

        public String versionColumn() {
            return role + "_version";
        }

        /** In a declared join, the column with the {@link OrderRecord#orderId} of the record that was copied. */
        public String firstIdColumn() {
            return stream().word() + (stream().hasSecondId() ? "_order_id" : "_id");
        }

        /** The record of this side with these values. A withdrawal has no time. */
        public OrderRecord record(
                String orderId,
                String id,
                long key,
                @Nullable Long time,
                Values values,
                long timestamp,
                Position position) {
            return new OrderRecord(
                    stream(),
                    Kind.of(key, time != null),
                    orderId,
                    id,
                    key,
                    time == null ? 0 : time,
                    values.label(),
                    values.quantity(),
                    values.amount(),
                    values.extra(),
                    timestamp,
                    position,
                    time == null ? null : values.columns(),
                    placement);
        }
    }

    /** What a record holds beside its identity, its time and its version. */
    public record Values(
            @Nullable String label,
            @Nullable BigDecimal quantity,
            @Nullable BigDecimal amount,
            @Nullable String extra,
            @Nullable String columns) {
        /** Reads five columns in this order, from the given one on. */
        public static Values read(ResultSet row, int at) throws SQLException {
            return new Values(
                    row.getString(at),
                    row.getBigDecimal(at + 1),
                    row.getBigDecimal(at + 2),
                    row.getString(at + 3),
                    row.getString(at + 4));
        }
    }

    public static Join of(Settings all, JoinSettings settings) {
        return new Join(settings, side(all, settings, true), side(all, settings, false));
    }

    public static List<Join> all(Settings settings) {
        return settings.dwd().joins().stream().map(join -> of(settings, join)).toList();
    }

    private static Side side(Settings all, JoinSettings join, boolean isLeft) {
        StreamSettings stream = all.dwd().stream((isLeft ? join.left() : join.right()).stream());
        return new Side(
                stream,
                isLeft ? "order" : "partner",
                SideColumns.of(join, stream),
                join.isDeclared() ? new Placement(join.name(), isLeft) : null);
    }

    public boolean isDeclared() {
        return settings.isDeclared();
    }

    public List<Side> sides() {
        return List.of(left, right);
    }

    /** What its tables' names start with. */
    public String name() {
        return isDeclared() ? settings.relation() : settings.relation().substring("dwd_".length());
    }

    /** Its name among the stored watermarks, in its operators' uids and in late messages. */
    public String stage() {
        return settings.name();
    }

    /** The view of the full outer join. */
    public String outerView() {
        return settings.relation() + "_outer";
    }

    /** What the views and the topic call the column that it joins on. */
    public String keyColumn() {
        return isDeclared() ? "join_key" : "order_id";
    }

    /** What users see of the key under which records are stored: null for a record that has none. */
    public @Nullable String shownKey(String orderId) {
        return isDeclared() && orderId.startsWith(DeclaredSide.NO_KEY) ? null : orderId;
    }

    /** The column with the id of the right side's record, which is part of a row's identity. */
    public String partnerIdColumn() {
        return Objects.requireNonNull(right.columns().id());
    }

    public String rowsTable() {
        return name() + "_rows";
    }

    public String revisionsTable() {
        return name() + "_heads";
    }

    /** The tables that hold the join's rows. */
    public List<String> tables() {
        return List.of(rowsTable(), revisionsTable());
    }

    /** The condition that a row's record has no key, which only a declared join allows. */
    public static String lacksKeyCondition() {
        return "starts_with(order_id, chr(" + (int) DeclaredSide.NO_KEY.charAt(0) + "))";
    }

    /** Whether the record is of one of its two sides. A topic's records may be for other joins too. */
    public boolean takes(OrderRecord record) {
        Side side = sideOf(record);
        return Objects.equals(record.placement(), side.placement())
                && record.stream().equals(side.stream());
    }

    Side sideOf(OrderRecord record) {
        return record.isLeft() ? left : right;
    }

    /** The earliest time that a partner of the record can have. */
    public long earliestPartner(OrderRecord record) {
        return record.ts() + (record.isLeft() ? settings.lower() : -settings.upper());
    }

    /** The latest time that a partner of the record can have. */
    public long latestPartner(OrderRecord record) {
        return record.ts() + (record.isLeft() ? settings.upper() : -settings.lower());
    }

    /** Once the watermark has passed this time, the record counts as having no partner, until one comes after all. */
    long due(OrderRecord record) {
        return record.ts() + settings.patience(record.isLeft());
    }

    /** Whether the DWD topic gets a null-padded row for the record while it has no partner. */
    boolean publishesUnmatched(OrderRecord record) {
        return settings.type().padsSide(record.isLeft());
    }

    /** Whether the DWD topic gets the row, at once if it is a pair, or else when it is due. */
    boolean publishes(JoinRow row) {
        return row.isPair() || (!row.first().isWithdrawal() && publishesUnmatched(row.first()));
    }

    /** The record with only those of its other fields that the DWD and late topics carry. */
    OrderRecord published(OrderRecord record) {
        return record.withExtra(FieldFilter.published(sideOf(record).source().shape(), record.extra()));
    }

    /** Adds the row's columns to a JSON object, but for its key. */
    public JsonObject addColumns(JsonObject json, JoinRow row) {
        addSide(json, left.columns(), row.order());
        addSide(json, right.columns(), row.partner());
        return json;
    }

    private static void addSide(JsonObject json, SideColumns columns, @Nullable OrderRecord record) {
        if (columns.id() != null) {
            json.text(columns.id(), record == null ? null : record.id());
        }
        json.text(columns.time(), record == null ? null : Times.iso(record.ts()));
        addValues(json, columns, record);
        json.raw(columns.extra(), record == null ? null : record.extra());
        TypedColumns.add(columns.typed(), record == null ? null : record.columns(), json);
    }

    private static void addValues(JsonObject json, SideColumns columns, @Nullable OrderRecord record) {
        if (columns.label() != null) {
            json.text(columns.label(), record == null ? null : record.label());
        }
        if (columns.quantity() != null) {
            json.number(columns.quantity(), record == null ? null : record.quantity());
        }
        if (columns.amount() != null) {
            json.number(columns.amount(), record == null ? null : record.amount());
        }
    }
}
