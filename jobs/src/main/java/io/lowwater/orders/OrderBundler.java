package io.lowwater.orders;

import io.lowwater.config.OrderStream;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.ingest.OrderRecord.Kind;
import io.lowwater.source.Bundler;
import io.lowwater.source.Shards;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/** Bundles order-side records by order id. */
final class OrderBundler extends Bundler<OrderRecord> {
    private static final long serialVersionUID = 1;
    private static final List<OrderStream> STREAMS = List.of(OrderStream.values());
    private static final List<Kind> KINDS = List.of(Kind.values());

    /** Everything but the texts, with two decimals of the most digits allowed. */
    private static final int FIXED_BYTES = 2 + 2 * Long.BYTES + POSITION_BYTES + 2 * 36;

    /** Reads the next record from a bundle's contents. */
    static OrderRecord next(ByteBuffer in) {
        return new OrderRecord(
                STREAMS.get(in.get()),
                KINDS.get(in.get()),
                Objects.requireNonNull(getText(in)),
                Objects.requireNonNull(getText(in)),
                in.getLong(),
                getText(in),
                getDecimal(in),
                getDecimal(in),
                getText(in),
                in.getLong(),
                getPosition(in));
    }

    @Override
    public void processElement(StreamRecord<OrderRecord> element) {
        OrderRecord record = element.getValue();
        int texts = size(record.orderId()) + size(record.id()) + size(record.label()) + size(record.extra());
        ByteBuffer out = room(Shards.of(record.orderId()), FIXED_BYTES + texts);
        out.put((byte) STREAMS.indexOf(record.stream())).put((byte) KINDS.indexOf(record.kind()));
        putText(out, record.orderId());
        putText(out, record.id());
        out.putLong(record.ts());
        putText(out, record.label());
        putDecimal(out, record.quantity());
        putDecimal(out, record.amount());
        putText(out, record.extra());
        out.putLong(record.timestamp());
        putPosition(out, record.position());
    }

    private static void putDecimal(ByteBuffer out, @Nullable BigDecimal value) {
        if (value == null) {
            out.put((byte) 0);
        } else {
            byte[] digits = value.unscaledValue().toByteArray();
            out.put((byte) digits.length).put(digits).put((byte) value.scale());
        }
    }

    private static @Nullable BigDecimal getDecimal(ByteBuffer in) {
        byte[] digits = new byte[in.get()];
        if (digits.length == 0) {
            return null;
        }
        in.get(digits);
        BigInteger unscaled = new BigInteger(digits);
        // A decimal made from a long keeps no BigInteger alive.
        return digits.length < Long.BYTES
                ? BigDecimal.valueOf(unscaled.longValue(), in.get())
                : new BigDecimal(unscaled, in.get());
    }
}
