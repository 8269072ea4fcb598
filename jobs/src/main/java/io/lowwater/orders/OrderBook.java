package io.lowwater.orders;

import io.lowwater.core.Limits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** The newest version of each of one order's records, and the rows that follow from them. */
final class OrderBook {
    private record Identity(String id, long key) {
        static Identity of(OrderRecord record) {
            return new Identity(record.id(), record.key());
        }
    }

    private final Join join;
    private final Map<Identity, OrderRecord> orders = new HashMap<>(2);
    private final Map<Identity, OrderRecord> partners = new HashMap<>(8);

    OrderBook(Join join) {
        this.join = join;
    }

    void add(OrderRecord record) {
        (record.isLeft() ? orders : partners)
                .merge(
                        Identity.of(record),
                        record,
                        (old, now) -> OrderRecord.BY_VERSION.compare(now, old) > 0 ? now : old);
    }

    /** Like {@link #add}, but of two equal versions this one wins, since other settings may have made the known one. */
    void addAnew(OrderRecord record) {
        (record.isLeft() ? orders : partners)
                .merge(
                        Identity.of(record),
                        record,
                        (old, now) -> OrderRecord.BY_VERSION.compare(now, old) >= 0 ? now : old);
    }

    void add(JoinRow row) {
        add(row.first());
        if (row.order() != null && row.partner() != null) {
            add(row.partner());
        }
    }

    /** Whether the record is another version of a known one, or else keeps the order within {@link Limits#PAIRS}. */
    boolean hasRoomFor(OrderRecord record) {
        boolean order = record.isLeft();
        return (order ? orders : partners).containsKey(Identity.of(record))
                || Limits.holdsPairs(orders.size() + (order ? 1 : 0), partners.size() + (order ? 0 : 1));
    }

    /** The records on the other side, withdrawn ones included. */
    Collection<OrderRecord> opposite(OrderRecord record) {
        return (record.isLeft() ? partners : orders).values();
    }

    List<JoinRow> rows() {
        NavigableMap<Long, List<OrderRecord>> byTime = new TreeMap<>();
        for (OrderRecord order : orders.values()) {
            if (!order.isWithdrawal()) {
                byTime.computeIfAbsent(order.ts(), time -> new ArrayList<>(1)).add(order);
            }
        }
        List<JoinRow> rows = new ArrayList<>();
        Set<Long> matched = new HashSet<>();
        for (OrderRecord partner : partners.values()) {
            int before = rows.size();
            if (!partner.isWithdrawal()) {
                long from = join.earliestPartner(partner);
                long to = join.latestPartner(partner);
                for (List<OrderRecord> atOneTime :
                        byTime.subMap(from, true, to, true).values()) {
                    for (OrderRecord order : atOneTime) {
                        rows.add(new JoinRow(order, partner));
                        matched.add(order.key());
                    }
                }
            }
            if (rows.size() == before) {
                rows.add(JoinRow.unmatched(partner));
            }
        }
        for (OrderRecord order : orders.values()) {
            if (!matched.contains(order.key())) {
                rows.add(JoinRow.unmatched(order));
            }
        }
        return rows;
    }
}
