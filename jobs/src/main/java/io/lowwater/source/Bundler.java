package io.lowwater.source;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * Packs records into one array of bytes for each shard, which starts with the shard's number. No watermark or checkpoint
 * overtakes a record, so bundles are never part of saved state.
 */
public abstract class Bundler<T> extends ChainedOperator<List<T>, byte[]> {
    /** Where a bundle's records start. */
    protected static final int HEADER_BYTES = 1;

    private static final long serialVersionUID = 1;
    private static final int BUNDLE_BYTES = 16 << 10;
    private static final long LINGER_MILLIS = 50;

    private transient ByteBuffer[] bundles;

    public final DataStream<byte[]> after(DataStream<List<T>> records, String uid) {
        return after(records, uid, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);
    }

    public static int shard(byte[] bundle) {
        return bundle[0];
    }

    /** The bundle's records. */
    public static ByteBuffer contents(byte[] bundle) {
        return ByteBuffer.wrap(bundle).order(ByteOrder.LITTLE_ENDIAN).position(HEADER_BYTES);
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
                bundles[shard] = empty(shard, HEADER_BYTES + bytes);
            }
        }
        return bundles[shard];
    }

    protected void flush() {
        for (int shard = 0; shard < Shards.COUNT; shard++) {
            send(shard);
        }
    }

    private void send(int shard) {
        ByteBuffer bundle = bundles[shard];
        if (bundle.position() > HEADER_BYTES) {
            byte[] bytes = new byte[bundle.position()];
            bundle.get(0, bytes).position(HEADER_BYTES);
            output.collect(new StreamRecord<>(bytes));
        }
    }

    private static ByteBuffer empty(int shard, int capacity) {
        return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put((byte) shard);
    }
}
