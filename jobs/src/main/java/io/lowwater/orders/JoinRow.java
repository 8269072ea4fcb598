package io.lowwater.orders;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A row of a join. It is a pair or, with one side null, either a record without a partner or the mark of a withdrawn record. */
public record JoinRow(@Nullable OrderRecord order, @Nullable OrderRecord partner) {

    /** The key of a missing side. */
    public static final long NO_SIDE = Long.MIN_VALUE;

    /** A row's identity. */
    public record Key(String orderId, long orderKey, String partnerId, long partnerKey) {
        /** A record's default hash, a sum with factors of 31, would collide for the numbered lines of numbered orders. */
        @Override
        public int hashCode() {
            return (orderId.hashCode() * 0x9E3779B9 + partnerId.hashCode()) * 31
                    + Long.hashCode(orderKey * 31 + partnerKey);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key
                    && orderKey == key.orderKey
                    && partnerKey == key.partnerKey
                    && orderId.equals(key.orderId)
                    && partnerId.equals(key.partnerId);
        }
    }

    static JoinRow unmatched(OrderRecord record) {
        return record.isLeft() ? new JoinRow(record, null) : new JoinRow(null, record);
    }

    /** The pair of two records from opposite sides. */
    public static JoinRow pair(OrderRecord one, OrderRecord other) {
        return one.isLeft() ? new JoinRow(one, other) : new JoinRow(other, one);
    }

    public boolean isPair() {
        return order != null && partner != null;
    }

    /** The order if there is one, or else the partner. */
    public OrderRecord first() {
        return order != null ? order : Objects.requireNonNull(partner);
    }

    public Stream<OrderRecord> records() {
        return order != null && partner != null ? Stream.of(order, partner) : Stream.of(first());
    }

    public Key key() {
        return new Key(
                first().orderId(),
                order == null ? NO_SIDE : order.key(),
                partner == null ? "" : partner.id(),
                partner == null ? NO_SIDE : partner.key());
    }
}
