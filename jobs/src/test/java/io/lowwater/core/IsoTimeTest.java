package io.lowwater.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class IsoTimeTest {
    @Test
    void itWritesWhatTheJdkWrites() {
        new Random(1)
                .longs(100_000, 2 * Limits.EARLIEST_TIME - Limits.LATEST_TIME / 10, 2 * Limits.LATEST_TIME)
                .flatMap(time -> LongStream.of(time, time / 1000 * 1000, time / 100 * 100))
                .forEach(time -> assertThat(IsoTime.of(time))
                        .isEqualTo(Instant.ofEpochMilli(time).toString()));
    }
}
