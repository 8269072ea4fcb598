package io.lowwater.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.WindowShape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Seeded readings, disordered and some very late, and the windows that they must give. */
public final class Readings {
    private static final int SENSORS = 20;

    private final Pipeline pipeline;
    private final Random random;
    private final String topic;
    private final WindowShape shape;
    private final int partitions;
    private final Map<String, long[]> windows = new HashMap<>();
    private long clock = 1_714_521_600_000L;
    private long bad;

    public Readings(Pipeline pipeline, long seed) {
        this.pipeline = pipeline;
        random = new Random(seed);
        topic = pipeline.settings().sensors().topic();
        shape = pipeline.settings().sensors().window();
        partitions = pipeline.settings().kafka().partitions();
    }

    /** Sensor 0 is spread over all partitions. Values are whole numbers from a small range, so minima often tie. */
    public void send(int count) {
        for (int i = 0; i < count; i++) {
            clock += random.nextInt(40);
            int sensor = random.nextInt(SENSORS);
            int kind = random.nextInt(100);
            long time = clock - random.nextInt(kind < 90 ? 3000 : kind < 97 ? 90_000 : 900_000);
            int value = random.nextInt(50) - 20;
            String json = "{\"sensor_id\":\"s" + sensor + "\",\"ts\":" + time + ",\"temperature\":" + value + "}";
            if (random.nextInt(500) == 0) {
                json = "[{\"sensor_id\":\"no time\"}," + json + "]";
                bad++;
            }
            pipeline.send(topic, sensor == 0 ? random.nextInt(partitions) : null, "s" + sensor, json.getBytes(UTF_8));
            long last = time - Math.floorMod(time - shape.offset(), shape.slide());
            for (long start = last; start + shape.size() > time; start -= shape.slide()) {
                long[] figures =
                        windows.computeIfAbsent("s" + sensor + " " + start, key -> new long[] {99, 0, -99, 0, 0});
                if (value < figures[0] || (value == figures[0] && time < figures[1])) {
                    figures[0] = value;
                    figures[1] = time;
                }
                figures[2] = Math.max(figures[2], value);
                figures[3] += value;
                figures[4]++;
            }
        }
    }

    public void assertStored() {
        List<String> expected = windows.entrySet().stream()
                .map(window -> {
                    long[] f = window.getValue();
                    return window.getKey() + " " + f[0] + " " + f[1] + " " + f[2] + " " + f[3] + " " + f[4];
                })
                .toList();
        Rows.assertSame(pipeline.rows("""
                        select sensor_id, to_millis(window_start), min_temperature::int, to_millis(min_at),
                               max_temperature::int, (avg_temperature * readings)::bigint, readings
                        from sensor_windows"""), expected);
        assertThat(pipeline.rows("select count(*) from dead_letters where topic = ?", topic))
                .containsExactly("" + bad);
    }
}
