package io.lowwater.bench;

import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.derived.Deriver;
import io.lowwater.sensors.kept.KeptSince;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A day of a cold-chain fleet. Each sensor stands in a fridge of its own, and sends three measures every ten minutes through one of two kinds of gateway. 2% of the
 * messages come twice, and 2% come two to five hours late. One fridge in a hundred is too warm for an hour, and one sensor in two hundred is silent for two.
 *
 * <p>Every value is a function of its sensor and its slot of ten minutes, so the batch answer needs no memory.
 */
final class FleetData implements PacedData {
    static final List<String> MEASURES = List.of("temperature", "humidity", "battery");
    static final String SECOND_TOPIC = "sensors.sources.stores.topic";
    static final long SLOT_MILLIS = Duration.ofMinutes(10).toMillis();
    static final int SLOTS_PER_HOUR = 6;
    static final int SLOTS = 24 * SLOTS_PER_HOUR;
    static final int WARM_SLOTS = SLOTS_PER_HOUR;
    static final int SILENT_SLOTS = 2 * SLOTS_PER_HOUR;

    /** Marks a sensor that is never too warm, or never silent. */
    static final int NEVER = -SLOTS;

    private static final int SITE_SENSORS = 50;
    private static final int ONE_IN_FOR_REPEATS_AND_LATE = 50;

    final int sensors;

    FleetData(int sensors) {
        this.sensors = sensors;
    }

    /** The settings for a fleet whose time runs {@code speed} times as fast as the clock. */
    static Map<String, String> settings(int speed) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "sensors.window.size",
                3600 / speed + "s",
                "sensors.rollups",
                "day",
                "sensors.duplicates",
                "drop",
                "sensors.alerts.limits.outside-limits",
                "true",
                "sensors.alerts.limits.for",
                1800 / speed + "s",
                "sensors.alerts.quiet.silent-for",
                3600 / speed + "s"));
        settings.put("sensors.sources.lorawan.fields.sensor-id", "device.id");
        settings.put("sensors.sources.lorawan.fields.ts", "time");
        settings.put(SECOND_TOPIC, "stores");
        for (String name : MEASURES) {
            settings.put("sensors.measures." + name + ".field", name);
            settings.put("sensors.sources.lorawan.measures." + name + ".field", "object." + name);
        }
        return settings;
    }

    static String id(int sensor) {
        return "sensor_" + sensor;
    }

    /** The sensors' times are spread evenly over the slot. */
    long time(int sensor, int slot) {
        return START + slot * SLOT_MILLIS + sensor * SLOT_MILLIS / sensors;
    }

    static int firstWarmSlot(int sensor) {
        return sensor % 100 == 7 ? 1 + sensor / 100 % (SLOTS - WARM_SLOTS - 1) : NEVER;
    }

    static int firstSilentSlot(int sensor) {
        return sensor % 200 == 10 ? 1 + sensor / 200 % (SLOTS - SILENT_SLOTS - 1) : NEVER;
    }

    static boolean reports(int sensor, int slot) {
        return slot < firstSilentSlot(sensor) || slot >= firstSilentSlot(sensor) + SILENT_SLOTS;
    }

    /** A value in tenths. Each measure is 10 more than the one before. The temperature is from 3 to 7 degrees, or 7 more while the fridge is too warm. */
    static int tenths(int sensor, int slot, int measure) {
        boolean warm = slot >= firstWarmSlot(sensor) && slot < firstWarmSlot(sensor) + WARM_SLOTS;
        return 100 * measure + (warm ? 100 : 30) + new SplittableRandom((long) sensor * SLOTS + slot).nextInt(41);
    }

    /** Places the sensors, and sets the limits. Lowwater has then looked at every sensor once, as it has in a pipeline that was set up before its readings came. */
    @Override
    public void prepare(Settings settings, Contender contender) {
        Database.with(settings.postgres(), connection -> {
            Sql.update(connection, """
                    insert into sensor_placements select 'sensor_' || s, from_millis(%1$d), 'fridge_' || s, 'site_' || s / %3$d from generate_series(0, %2$d - 1) s;
                    insert into asset_limits select 'fridge_' || s, 'temperature', '-infinity', 2, 8 from generate_series(0, %2$d - 1) s;
                    analyze sensor_placements, asset_limits""".formatted(START, sensors, SITE_SENSORS));
            if (contender.isLowwater()) {
                KeptSince.establish(connection, settings.sensors());
                AppliedSettings.apply(connection, settings);
                Database.prepareForWriting(connection, settings.postgres());
                try (Deriver deriver = new Deriver(settings)) {
                    deriver.catchUp(connection);
                }
            }
            return this;
        });
    }

    @Override
    public long send(Producer<String, String> producer, Settings settings, Pace pace) {
        SplittableRandom random = new SplittableRandom(1);
        List<String> topics = settings.readingTopics();
        Map<Long, List<ProducerRecord<String, String>>> delayed = new HashMap<>();
        long messages = 0;
        long second = START / 1000;
        for (int slot = 0; slot < SLOTS; slot++) {
            for (int sensor = 0; sensor < sensors; sensor++) {
                for (; second < time(sensor, slot) / 1000; second++) {
                    messages += send(producer, Objects.requireNonNullElse(delayed.remove(second), List.of()));
                }
                if (!pace.await(time(sensor, slot))) {
                    return messages;
                }
                if (!reports(sensor, slot)) {
                    continue;
                }
                int source = sensor % topics.size();
                ProducerRecord<String, String> message = new ProducerRecord<>(
                        topics.get(source),
                        sensor / topics.size() % PARTITIONS,
                        id(sensor),
                        json(source, id(sensor), pace.at(time(sensor, slot)), values(sensor, slot), random));
                int fate = random.nextInt(ONE_IN_FOR_REPEATS_AND_LATE);
                if (fate != 0) {
                    messages += send(producer, List.of(message));
                }
                if (fate <= 1) {
                    long due = second + (fate == 0 ? random.nextInt(2 * 3600, 5 * 3600) : 1);
                    delayed.computeIfAbsent(due, time -> new ArrayList<>()).add(message);
                }
            }
        }
        for (List<ProducerRecord<String, String>> rest : new TreeMap<>(delayed).values()) {
            messages += send(producer, rest);
        }
        for (int source = 0; source < topics.size() && pace.await(END); source++) {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                String json = json(source, "end", END, values(0, 0), random);
                messages += send(producer, List.of(new ProducerRecord<>(topics.get(source), partition, "end", json)));
            }
        }
        return messages;
    }

    @Override
    public long wrongRows(Connection connection, Settings settings) throws SQLException {
        return new FleetCheck(this, connection).wrongRows();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A lost message shows as a wrong row.
    private static int send(Producer<String, String> producer, List<ProducerRecord<String, String>> messages) {
        messages.forEach(producer::send);
        return messages.size();
    }

    private static String values(int sensor, int slot) {
        StringJoiner members = new StringJoiner(",");
        for (int i = 0; i < MEASURES.size(); i++) {
            int tenths = tenths(sensor, slot, i);
            members.add("\"" + MEASURES.get(i) + "\":" + tenths / 10 + "." + tenths % 10);
        }
        return members.toString();
    }

    /** The first source has LoRaWAN uplinks, and the second the flat messages of a store's gateway. */
    private static String json(int source, String id, long time, String values, SplittableRandom random) {
        return source == 0
                ? Uplink.json(id, time, values, random)
                : "{\"sensor_id\":\"" + id + "\",\"ts\":" + time + "," + values + ",\"rssi\":"
                        + random.nextInt(-120, -40) + ",\"gateway\":\"gw-" + Math.floorMod(id.hashCode(), 4000)
                        + "\",\"firmware\":\"2.4.1\"}";
    }
}
