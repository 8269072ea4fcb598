package io.lowwater.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.ingest.Position;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.jspecify.annotations.Nullable;

/**
 * Packs records into one array of bytes for each shard, which starts with the shard's number. No watermark or checkpoint
 * overtakes a record, so bundles are never part of saved state.
 */
public abstract class Bundler<T> extends ChainedOperator<T, byte[]> {
    /** The bytes that {@link #putPosition} takes. */
    protected static final int POSITION_BYTES = 3 * Integer.BYTES + Long.BYTES;

    private static final long serialVersionUID = 1;
    private static final int BUNDLE_BYTES = 16 << 10;
    private static final long LINGER_MILLIS = 50;

    private transient ByteBuffer[] bundles;

    public final DataStream<byte[]> after(DataStream<T> records, String uid) {
        return after(records, uid, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);
    }

    public static int shard(byte[] bundle) {
        return bundle[0];
    }

    /** The bundle's records. */
    public static ByteBuffer contents(byte[] bundle) {
        return ByteBuffer.wrap(bundle).order(ByteOrder.LITTLE_ENDIAN).position(1);
    }

    @Override
    public void open() throws Exception {
        super.open();
        bundles = new ByteBuffer[Shards.COUNT];
        Arrays.setAll(bundles, shard -> empty(shard, BUNDLE_BYTES));
        every(LINGER_MILLIS, this::flush);
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        flush();
        super.processWatermark(mark);
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        flush();
        super.processWatermarkStatus(status);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        flush();
    }

    @Override
    public void finish() {
        flush();
    }

    /** The shard's bundle, with room for so many bytes. */
    protected final ByteBuffer room(int shard, int bytes) {
        if (bundles[shard].remaining() < bytes) {
            send(shard);
            if (bundles[shard].remaining() < bytes) {
                bundles[shard] = empty(shard, 1 + bytes);
            }
        }
        return bundles[shard];
    }

    protected void flush() {
        for (int shard = 0; shard < Shards.COUNT; shard++) {
            send(shard);
        }
    }

    protected static void putPosition(ByteBuffer out, Position position) {
        out.putInt(position.generation()).putInt(position.partition());
        out.putLong(position.offset()).putInt(position.index());
    }

    protected static Position getPosition(ByteBuffer in) {
        return new Position(in.getInt(), in.getInt(), in.getLong(), in.getInt());
    }

    /** The most bytes that {@link #putText} takes. */
    protected static int size(@Nullable String text) {
        return Integer.BYTES + (text == null ? 0 : 3 * text.length());
    }

    protected static void putText(ByteBuffer out, @Nullable String text) {
        if (text == null) {
            out.putInt(-1);
        } else {
            byte[] bytes = text.getBytes(UTF_8);
            out.putInt(bytes.length).put(bytes);
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps a whole array.
    protected static @Nullable String getText(ByteBuffer in) {
        int length = in.getInt();
        if (length < 0) {
            return null;
        }
        int from = in.position();
        in.position(from + length);
        return new String(in.array(), from, length, UTF_8);
    }

    private void send(int shard) {
        ByteBuffer bundle = bundles[shard];
        if (bundle.position() > 1) {
            byte[] bytes = new byte[bundle.position()];
            bundle.get(0, bytes).position(1);
            output.collect(new StreamRecord<>(bytes));
        }
    }

    private static ByteBuffer empty(int shard, int capacity) {
        return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put((byte) shard);
    }
}
