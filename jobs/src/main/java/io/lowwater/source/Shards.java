package io.lowwater.source;

import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;

/**
 * Divides ids among a fixed number of shards, one to each of Flink's key groups. Records cross the network in bundles of
 * one shard, and state is kept by shard, so Flink's cost per key is paid per bundle. Saved state depends on all of this.
 */
public final class Shards {
    /** Also the jobs' maximum parallelism. */
    public static final int COUNT = 128;

    private static final int[] KEYS = keys();

    private Shards() {}

    public static int of(String id) {
        return ofHash(id.hashCode());
    }

    /** The shard of an id with this hash code. */
    public static int ofHash(int hash) {
        return (hash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(COUNT - 1);
    }

    /** The key that Flink assigns to the key group with the shard's number. */
    public static int key(int shard) {
        return KEYS[shard];
    }

    public static KeyedStream<byte[], Integer> shuffle(DataStream<byte[]> bundles) {
        return bundles.keyBy(bundle -> key(Bundler.shard(bundle)), Types.INT);
    }

    private static int[] keys() {
        int[] keys = new int[COUNT];
        Arrays.fill(keys, -1);
        for (int key = 0, found = 0; found < COUNT; key++) {
            int group = KeyGroupRangeAssignment.assignToKeyGroup(key, COUNT);
            if (keys[group] < 0) {
                keys[group] = key;
                found++;
            }
        }
        return keys;
    }
}
