package io.lowwater.flink;

import java.util.Arrays;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;

/**
 * Records of one shard, packed into bytes to cross the network together.
 *
 * <p>Ids hash to a fixed number of shards, one for each of Flink's key groups. Records are shuffled by shard, and state is
 * kept by shard, so Flink's cost for each keyed element is paid once for a bundle and not for each record. Saved state
 * depends on the number of shards and on the hash.
 *
 * @param <T> the type of the packed records
 */
@SuppressWarnings(
        "UnusedTypeParameter") // It tells a reader of the job's graph, and the compiler, what a stream carries.
public record ShardBundle<T>(int shard, byte[] records) {
    /** The number of shards, which is also the jobs' maximum parallelism. */
    public static final int SHARDS = 128;

    private static final int[] KEYS = keys();

    /** The shard of an id with this {@link String#hashCode}: the top bits of a Fibonacci hash. */
    public static int shardOf(int idHash) {
        return (idHash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(SHARDS - 1);
    }

    /** Sends each bundle to the task that owns its shard. */
    public static <T> KeyedStream<ShardBundle<T>, Integer> shuffle(DataStream<ShardBundle<T>> bundles) {
        return bundles.keyBy(bundle -> key(bundle.shard()), Types.INT);
    }

    /** The key that Flink assigns to the key group with the shard's number. */
    public static int key(int shard) {
        return KEYS[shard];
    }

    @SuppressWarnings("unchecked") // A class literal has no type argument.
    static <T> TypeInformation<ShardBundle<T>> type() {
        return Types.POJO(
                (Class<ShardBundle<T>>) (Class<?>) ShardBundle.class,
                Map.of("shard", Types.INT, "records", Types.PRIMITIVE_ARRAY(Types.BYTE)));
    }

    private static int[] keys() {
        int[] keys = new int[SHARDS];
        Arrays.fill(keys, -1);
        for (int key = 0, found = 0; found < SHARDS; key++) {
            int group = KeyGroupRangeAssignment.assignToKeyGroup(key, SHARDS);
            if (keys[group] < 0) {
                keys[group] = key;
                found++;
            }
        }
        return keys;
    }
}
