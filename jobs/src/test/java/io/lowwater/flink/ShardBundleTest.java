package io.lowwater.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Saved windows are found by these numbers, so no release may change them. */
class ShardBundleTest {
    /** The key of each shard's state, from shard 0 on. */
    private static final String KEYS = """
            312 13 151 196 52 81 282 4 357 153 44 58 85 387 135 8
            361 66 6 28 29 40 98 263 157 537 30 14 102 33 24 93
            75 51 149 214 32 73 394 212 117 128 74 131 63 72 22 173
            300 183 12 9 410 77 49 103 78 76 199 253 178 43 41 519
            84 122 115 10 56 337 15 47 301 108 203 403 342 400 169 18
            70 17 238 95 83 242 1 207 45 142 205 140 146 27 0 393
            57 64 368 179 181 352 11 23 65 349 121 79 141 80 335 635
            163 3 369 55 16 60 114 71 91 327 176 31 26 34 5 2""";

    @ParameterizedTest
    @CsvSource({
        "a, 121",
        "b, 72",
        "o1, 120",
        "o2, 71",
        "sensor_1, 89",
        "sensor_10, 57",
        "1234567890123456789, 13",
        "Kühlraum, 65",
        "温度计, 15",
        "🌡, 37"
    })
    void anIdHasTheShardThatItHadInTheFirstRelease(String id, int shard) {
        assertThat(ShardBundle.shardOf(id.hashCode())).isEqualTo(shard);
    }

    @Test
    void eachShardHasTheKeyThatItHadInTheFirstRelease() {
        assertThat(keys().toArray())
                .containsExactly(
                        Stream.of(KEYS.split("\\s")).mapToInt(Integer::parseInt).toArray());
    }

    @Test
    void flinkPutsEachShardInTheKeyGroupOfItsNumber() {
        assertThat(keys().map(key -> KeyGroupRangeAssignment.assignToKeyGroup(key, 128))
                        .toArray())
                .containsExactly(IntStream.range(0, 128).toArray());
    }

    private static IntStream keys() {
        return IntStream.range(0, ShardBundle.SHARDS).map(ShardBundle::key);
    }
}
