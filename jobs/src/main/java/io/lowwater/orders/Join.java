package io.lowwater.orders;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.format.JsonObject;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one description of a join: its two sides, its bounds, its tables and its topic. The operator, the stores and the
 * commands take every name from here.
 *
 * @param name what its tables' names start with
 * @param left the side of orders
 * @param right the side of their partners
 */
public record Join(String name, Side left, Side right, JoinSettings settings) implements Serializable {
    /**
     * One side of a join, and the columns that its records have in the join's rows and on its topic. The stream names the
     * id, the label and the amount.
     *
     * @param role what the names of its internal columns start with
     */
    public record Side(OrderStream stream, String role, String timeColumn, String extraColumn) implements Serializable {
        Side(OrderStream stream, String role) {
            this(stream, role, stream.noun() + "_time", stream.noun() + "_extra");
        }

        String keyColumn() {
            return role + "_key";
        }

        String versionColumn() {
            return role + "_version";
        }
    }

    public static Join of(JoinSettings settings) {
        String name =
                switch (settings.partners()) {
                    case LINES -> "order_detail";
                    case PAYMENTS -> "payment";
                    case ORDERS -> throw new IllegalArgumentException("orders are not joined with themselves");
                };
        return new Join(
                name, new Side(OrderStream.ORDERS, "order"), new Side(settings.partners(), "partner"), settings);
    }

    public static List<Join> all(Settings settings) {
        return settings.orders().joins().stream().map(Join::of).toList();
    }

    /** Its name among the stored watermarks, in its operators' uids and in late messages. */
    public String stage() {
        return right.stream().word();
    }

    /** The view of the full outer join. */
    public String outerView() {
        return "dwd_" + name + "_outer";
    }

    String rowsTable() {
        return name + "_rows";
    }

    String revisionsTable() {
        return name + "_heads";
    }

    /** Whether the record is of one of its two sides. A shared topic of change data carries other joins' records too. */
    public boolean takes(OrderRecord record) {
        return record.stream() == left.stream() || record.stream() == right.stream();
    }

    Optional<Side> side(OrderStream stream) {
        return Stream.of(left, right).filter(side -> side.stream() == stream).findAny();
    }

    /** The earliest time that a partner of the record can have. */
    public long earliestPartner(OrderRecord record) {
        return settings.earliestPartner(record.stream(), record.ts());
    }

    /** The latest time that a partner of the record can have. */
    public long latestPartner(OrderRecord record) {
        return settings.latestPartner(record.stream(), record.ts());
    }

    /** Whether the DWD topic gets a null-padded row for the record while it has no partner. */
    boolean publishesUnmatched(OrderRecord record) {
        return settings.type().pads(record.stream());
    }

    /** Whether the DWD topic gets the row, at once if it is a pair, or else when it is due. */
    boolean publishes(JoinRow row) {
        return row.isPair() || (!row.first().isWithdrawal() && publishesUnmatched(row.first()));
    }

    /** Adds the row's columns, but for {@code order_id}, as the DWD topic carries them. */
    public JsonObject addColumns(JsonObject json, JoinRow row) {
        addSide(json, left, row.order());
        OrderRecord partner = row.partner();
        return addSide(json.text(right.stream().idField(), partner == null ? null : partner.id()), right, partner);
    }

    private static JsonObject addSide(JsonObject json, Side side, @Nullable OrderRecord record) {
        json.text(side.timeColumn(), record == null ? null : Times.iso(record.ts()))
                .text(side.stream().labelField(), record == null ? null : record.label());
        if (side.stream().hasQuantity()) {
            json.number("quantity", record == null ? null : record.quantity());
        }
        return json.number(side.stream().amountField(), record == null ? null : record.amount())
                .raw(side.extraColumn(), record == null ? null : record.extra());
    }
}
