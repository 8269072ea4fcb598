package io.lowwater.flink;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Collects records into a {@link ShardBundle} for each shard. A bundle leaves when it is full, after a short linger, and
 * before any watermark, idleness or checkpoint barrier. So nothing overtakes a record, and bundles are never saved state.
 *
 * @param <B> a batch of records from the source
 * @param <T> one record
 */
public abstract class BundleByShard<B, T> extends ChainedOperator<B, ShardBundle<T>> {
    private static final long serialVersionUID = 1;
    private static final int BUNDLE_BYTES = 16 << 10;
    private static final long LINGER_MILLIS = 50;

    private transient ByteBuffer[] buffers;

    protected BundleByShard() {
        super(ShardBundle.type());
    }

    @Override
    public void open() throws Exception {
        super.open();
        buffers = new ByteBuffer[ShardBundle.SHARDS];
        Arrays.setAll(buffers, shard -> ByteBuffer.allocate(BUNDLE_BYTES));
        every(LINGER_MILLIS, this::flush);
    }

    @Override
    protected final boolean onWatermark(long watermark) {
        flush();
        return true;
    }

    @Override
    protected final void onIdle() {
        flush();
    }

    @Override
    protected void flush() {
        for (int shard = 0; shard < ShardBundle.SHARDS; shard++) {
            send(shard);
        }
    }

    /** The buffer of the shard's next bundle, with room for so many bytes. */
    protected final ByteBuffer buffer(int shard, int bytes) {
        if (buffers[shard].remaining() < bytes) {
            send(shard);
            if (buffers[shard].remaining() < bytes) {
                buffers[shard] = ByteBuffer.allocate(bytes);
            }
        }
        return buffers[shard];
    }

    private void send(int shard) {
        ByteBuffer buffer = buffers[shard];
        if (buffer.position() > 0) {
            byte[] records = new byte[buffer.position()];
            buffer.get(0, records).clear();
            if (buffer.capacity() > BUNDLE_BYTES) {
                buffers[shard] = ByteBuffer.allocate(BUNDLE_BYTES);
            }
            emit(new ShardBundle<>(shard, records));
        }
    }
}
