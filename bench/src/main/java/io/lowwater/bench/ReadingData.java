package io.lowwater.bench;

import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Readings from sensors in turn, with values in tenths. If delayed, 5% are, by up to a minute. */
final class ReadingData implements Data {
    /** In a message of four measures, each is 10 more than the one before. */
    static final List<String> MEASURES = List.of("temperature", "humidity", "battery", "pressure");

    private static final int MINUTE = 60_000;

    /** How a reading is sent. */
    enum Form {
        ONE_MEASURE,
        FOUR_MEASURES,
        GATEWAY,
        /** A tenth of the messages come a second time, up to a second later. */
        REPEATING_GATEWAY
    }

    private final int count;
    private final int sensors;
    private final int perSecond;
    private final boolean delayed;

    private Form form = Form.ONE_MEASURE;
    private int measures = 1;
    private long firstWindow;
    private int windows;
    private int[] min = {};
    private long[] minAt = {};
    private int[] max = {};
    private long[] sum = {};
    private int[] readings = {};

    ReadingData(int count, int sensors, int perSecond, boolean delayed) {
        this.count = count;
        this.sensors = sensors;
        this.perSecond = perSecond;
        this.delayed = delayed;
    }

    ReadingData as(Form messages) {
        form = messages;
        measures = messages == Form.ONE_MEASURE ? 1 : MEASURES.size();
        return this;
    }

    static void send(Producer<String, String> producer, String topic, int partition, String id, long time, int tenths) {
        send(producer, topic, partition, id, json(id, time, tenths, 1));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A lost message shows as a wrong row.
    private static void send(Producer<String, String> producer, String topic, int partition, String id, String json) {
        producer.send(new ProducerRecord<>(topic, partition, id, json));
    }

    private static String json(String id, long time, int tenths, int measures) {
        return "{\"sensor_id\":\"" + id + "\",\"ts\":" + time + "," + values(tenths, measures) + "}";
    }

    private static String values(int tenths, int measures) {
        StringJoiner members = new StringJoiner(",");
        for (int i = 0; i < measures; i++) {
            members.add("\"" + MEASURES.get(i) + "\":" + (tenths / 10 + 10 * i) + "." + tenths % 10);
        }
        return members.toString();
    }

    private String message(String id, long time, int tenths, SplittableRandom random) {
        return form == Form.GATEWAY || form == Form.REPEATING_GATEWAY
                ? Uplink.json(id, time, values(tenths, measures), random)
                : json(id, time, tenths, measures);
    }

    @Override
    public long send(Producer<String, String> producer, Settings settings) {
        if (count == 0) {
            return 0;
        }
        WindowShape shape = settings.sensors().window();
        String topic = settings.sensors().topic();
        firstWindow = shape.first(START - MINUTE);
        windows = (int) (shape.last(START + count * 1000L / perSecond) - firstWindow + 1);
        min = new int[sensors * windows];
        minAt = new long[min.length];
        max = new int[min.length];
        sum = new long[min.length];
        readings = new int[min.length];
        SplittableRandom random = new SplittableRandom(1);
        Deque<Runnable> repeats = new ArrayDeque<>();
        Set<Long> delayedTimes = new HashSet<>();
        long messages = (long) count + PARTITIONS;
        for (int i = 0; i < count; i++) {
            int sensor = i % sensors;
            int delay = delayed && random.nextInt(20) == 0 ? random.nextInt(MINUTE) : 0;
            long time = START + i * 1000L / perSecond;
            if (form != Form.REPEATING_GATEWAY) {
                time -= delay;
            } else if (delay > 0 && delayedTimes.add((time - (delay | 1)) * sensors + sensor)) {
                // A sensor's punctual readings are an even time apart, so only its repeats share a time.
                time -= delay | 1;
            }
            int tenths = 100 + random.nextInt(300);
            String id = "sensor_" + sensor;
            String json = message(id, time, tenths, random);
            send(producer, topic, sensor % PARTITIONS, id, json);
            if (form == Form.REPEATING_GATEWAY && random.nextInt(10) == 0) {
                repeats.add(() -> send(producer, topic, sensor % PARTITIONS, id, json));
                messages++;
            }
            while ((i % perSecond == 0 || i == count - 1) && !repeats.isEmpty()) {
                repeats.remove().run();
            }
            for (long window = shape.first(time), last = shape.last(time); window <= last; window++) {
                fold((int) (window - firstWindow) * sensors + sensor, time, tenths);
            }
        }
        for (int partition = 0; partition < PARTITIONS; partition++) {
            send(producer, topic, partition, "end", message("end", END, 0, random));
        }
        return messages;
    }

    @Override
    public long wrongRows(Connection connection, Settings settings) throws SQLException {
        WindowShape shape = settings.sensors().window();
        if (!settings.sensors().devices().declaresMeasures()) {
            return wrongRows(
                    connection,
                    shape,
                    "min_temperature, to_millis(min_at), max_temperature, avg_temperature, readings from sensor_windows where",
                    0);
        }
        long wrong = 0;
        for (int i = 0; i < measures; i++) {
            wrong += wrongRows(
                    connection,
                    shape,
                    "min_value, to_millis(min_at), max_value, avg_value, readings from measure_windows where measure = '"
                            + MEASURES.get(i) + "' and",
                    100 * i);
        }
        return wrong;
    }

    /** Checks one measure, whose values are so many tenths above the temperature. */
    private long wrongRows(Connection connection, WindowShape shape, String figuresWhere, int above)
            throws SQLException {
        long[] wrong = {Arrays.stream(readings).filter(some -> some > 0).count()};
        Sql.each(
                connection,
                "select substr(sensor_id, 8)::int, to_millis(window_start), " + figuresWhere + " sensor_id <> 'end'",
                row -> {
                    long at = (shape.last(row.getLong(2)) - firstWindow) * sensors + row.getInt(1);
                    int i = (int) at;
                    if (at < 0 || at >= readings.length || readings[i] == 0) {
                        wrong[0]++;
                    } else if (row.getDouble(3) == (min[i] + above) / 10.0
                            && row.getLong(4) == minAt[i]
                            && row.getDouble(5) == (max[i] + above) / 10.0
                            && Math.abs(row.getDouble(6) - above / 10.0 - sum[i] / 10.0 / readings[i]) < 1e-8
                            && row.getLong(7) == readings[i]) {
                        wrong[0]--;
                    }
                });
        return wrong[0];
    }

    private void fold(int i, long time, int tenths) {
        if (readings[i]++ == 0 || tenths < min[i] || (tenths == min[i] && time < minAt[i])) {
            min[i] = tenths;
            minAt[i] = time;
        }
        max[i] = Math.max(max[i], tenths);
        sum[i] += tenths;
    }
}
