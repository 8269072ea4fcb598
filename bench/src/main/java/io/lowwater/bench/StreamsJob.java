package io.lowwater.bench;

import io.lowwater.bench.Rivals.Reading;
import io.lowwater.bench.Rivals.Stats;
import io.lowwater.bench.Rivals.Window;
import io.lowwater.config.Settings;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;

/** Kafka Streams with an in-memory store, a large record cache and a grace period, into batched upserts. */
final class StreamsJob {
    private StreamsJob() {}

    static void start(Settings settings, int threads, Path folder) {
        Duration size = Duration.ofMillis(settings.sensors().window().size());
        Duration grace =
                settings.sensors().allowedLateness().plus(settings.sensors().watermarkDelay());
        Serde<Reading> readings =
                Serdes.serdeFrom((topic, r) -> Rivals.write(r), (topic, json) -> Rivals.read(json, Reading.class));
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(
                        settings.sensors().topic(),
                        Consumed.with(Serdes.String(), readings)
                                .withTimestampExtractor((raw, time) -> ((Reading) raw.value()).ts))
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeAndGrace(size, grace))
                .aggregate(
                        Stats::new,
                        (id, reading, stats) -> stats.add(reading),
                        Materialized.<String, Stats>as(
                                        Stores.inMemoryWindowStore("windows", size.plus(grace), size, false))
                                .withKeySerde(Serdes.String())
                                .withValueSerde(Serdes.serdeFrom(
                                        (topic, stats) -> pack(stats), (topic, bytes) -> unpack(bytes))))
                .toStream()
                .process(() -> new Upserts(settings));
        Properties config = settings.kafka().consumer();
        config.putAll(settings.kafka().producer());
        config.remove("enable.auto.commit");
        config.remove("allow.auto.create.topics");
        config.putAll(Map.of(
                "application.id",
                settings.name(),
                "auto.offset.reset",
                "earliest",
                "num.stream.threads",
                "" + threads,
                "commit.interval.ms",
                "" + settings.checkpointInterval().toMillis(),
                "statestore.cache.max.bytes",
                "" + (256 << 20),
                "state.dir",
                folder.toString()));
        new KafkaStreams(builder.build(), config).start();
    }

    private static byte[] pack(Stats stats) {
        ByteBuffer bytes =
                ByteBuffer.allocate(5 * Long.BYTES).putDouble(stats.min).putLong(stats.minAt);
        return bytes.putDouble(stats.max)
                .putDouble(stats.sum)
                .putLong(stats.count)
                .array();
    }

    private static Stats unpack(byte[] packed) {
        ByteBuffer bytes = ByteBuffer.wrap(packed);
        Stats stats = new Stats();
        stats.min = bytes.getDouble();
        stats.minAt = bytes.getLong();
        stats.max = bytes.getDouble();
        stats.sum = bytes.getDouble();
        stats.count = bytes.getLong();
        return stats;
    }

    private static final class Upserts implements Processor<Windowed<String>, Stats, Void, Void> {
        private final Connection connection;
        private final Map<Windowed<String>, Stats> batch = new HashMap<>();

        Upserts(Settings settings) {
            try {
                connection = DriverManager.getConnection(
                        Rivals.url(settings, true),
                        settings.postgres().user(),
                        settings.postgres().password().reveal());
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public void init(ProcessorContext<Void, Void> context) {
            context.schedule(Duration.ofMillis(200), PunctuationType.WALL_CLOCK_TIME, time -> flush());
        }

        @Override
        public void process(Record<Windowed<String>, Stats> record) {
            batch.put(record.key(), record.value());
            if (batch.size() >= Rivals.BATCH) {
                flush();
            }
        }

        private void flush() {
            try (PreparedStatement upsert = connection.prepareStatement(Rivals.UPSERT_WINDOW)) {
                for (Map.Entry<Windowed<String>, Stats> row : batch.entrySet()) {
                    Windowed<String> key = row.getKey();
                    Window.bind(
                            upsert,
                            Window.of(
                                    key.key(),
                                    key.window().start(),
                                    key.window().end(),
                                    row.getValue()));
                    upsert.addBatch();
                }
                upsert.executeBatch();
                batch.clear();
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
