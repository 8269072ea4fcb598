package io.lowwater.bench;

import io.lowwater.bench.Rivals.Firing;
import io.lowwater.bench.Rivals.Line;
import io.lowwater.bench.Rivals.Order;
import io.lowwater.bench.Rivals.Pair;
import io.lowwater.bench.Rivals.Reading;
import io.lowwater.bench.Rivals.Stats;
import io.lowwater.bench.Uplink.Measures;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.flink.Sinks;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.SerializableTimestampAssigner;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.connector.jdbc.JdbcConnectionOptions.JdbcConnectionOptionsBuilder;
import org.apache.flink.connector.jdbc.JdbcExecutionOptions;
import org.apache.flink.connector.jdbc.JdbcStatementBuilder;
import org.apache.flink.connector.jdbc.core.datastream.sink.JdbcSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** Jackson POJOs, Flink's own window and interval join, and batched upserts through the JDBC connector. */
final class TextbookJob {
    private TextbookJob() {}

    static void windows(StreamExecutionEnvironment env, Settings settings, boolean firesOnce) {
        SensorSettings sensors = settings.sensors();
        Duration size = Duration.ofMillis(sensors.window().size());
        Duration slide = Duration.ofMillis(sensors.window().slide());
        OutputTag<Reading> late = new OutputTag<>("late", TypeInformation.of(Reading.class));
        SingleOutputStreamOperator<Firing> windows = read(env, settings, sensors.topic(), Reading.class, (r, t) -> r.ts)
                .keyBy(reading -> reading.sensorId)
                .window(
                        size.equals(slide)
                                ? TumblingEventTimeWindows.of(size)
                                : SlidingEventTimeWindows.of(size, slide))
                .allowedLateness(sensors.allowedLateness())
                .sideOutputLateData(late)
                .aggregate(new Fold(), new ToFiring());
        windows.sinkTo(
                firesOnce
                        ? jdbc(settings, Rivals.UPSERT_WINDOW, (upsert, firing) -> firing.bind(upsert, 0))
                        : new WindowSink(settings));
        windows.getSideOutput(late)
                .sinkTo(Sinks.<Reading>lateTopic(
                        settings.kafka(), sensors.lateTopic(), r -> r.sensorId, Rivals::write));
    }

    static void uplinks(StreamExecutionEnvironment env, Settings settings) {
        SensorSettings sensors = settings.sensors();
        OutputTag<Measures> late = new OutputTag<>("late", TypeInformation.of(Measures.class));
        SingleOutputStreamOperator<Firing> windows = read(
                        env, settings, sensors.topic(), new ReadUplink(), (reading, t) -> reading.ts)
                .keyBy(reading -> reading.sensorId)
                .window(TumblingEventTimeWindows.of(
                        Duration.ofMillis(sensors.window().size())))
                .allowedLateness(sensors.allowedLateness())
                .sideOutputLateData(late)
                .aggregate(new FoldEach(), new ToFiring());
        windows.sinkTo(new WindowSink(settings));
        windows.getSideOutput(late)
                .sinkTo(Sinks.<Measures>lateTopic(
                        settings.kafka(), sensors.lateTopic(), r -> r.sensorId, r -> Rivals.write(r)));
    }

    static void join(StreamExecutionEnvironment env, Settings settings) {
        JoinSettings join = settings.dwd().join(StreamDeclaration.LINES.name());
        String orders = settings.dwd().stream(StreamDeclaration.ORDERS).topic();
        String lines = settings.dwd().stream(StreamDeclaration.LINES).topic();
        DataStream<Pair> pairs = read(env, settings, orders, Order.class, (order, t) -> order.ts)
                .keyBy(order -> order.orderId)
                .intervalJoin(read(env, settings, lines, Line.class, (line, t) -> line.ts)
                        .keyBy(line -> line.orderId))
                .between(Duration.ofMillis(join.lower()), Duration.ofMillis(join.upper()))
                .process(new ToPair());
        pairs.sinkTo(jdbc(settings, Rivals.UPSERT_PAIR, Pair::bind));
        pairs.sinkTo(Sinks.<Pair>lateTopic(
                settings.kafka(),
                join.topic(),
                pair -> pair.order().orderId + ":" + pair.line().lineId,
                // A second Rivals::write in this class would deserialize as the first one.
                pair -> Rivals.write(pair)));
    }

    static void readOnly(StreamExecutionEnvironment env, Settings settings) {
        KafkaSource<byte[]> source = TextbookJob.<byte[]>source(
                        settings, settings.sensors().topic())
                .setValueOnlyDeserializer(new AbstractDeserializationSchema<>(byte[].class) {
                    @Override
                    public byte[] deserialize(byte[] message) {
                        return message;
                    }
                })
                .build();
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "readings").sinkTo(new DiscardingSink<>());
    }

    private static <T> DataStream<T> read(
            StreamExecutionEnvironment env,
            Settings settings,
            String topic,
            Class<T> type,
            SerializableTimestampAssigner<T> time) {
        return read(
                env,
                settings,
                topic,
                new AbstractDeserializationSchema<>(type) {
                    @Override
                    public T deserialize(byte[] message) {
                        return Rivals.read(message, type);
                    }
                },
                time);
    }

    private static <T> DataStream<T> read(
            StreamExecutionEnvironment env,
            Settings settings,
            String topic,
            DeserializationSchema<T> schema,
            SerializableTimestampAssigner<T> time) {
        KafkaSource<T> source = TextbookJob.<T>source(settings, topic)
                .setValueOnlyDeserializer(schema)
                .build();
        WatermarkStrategy<T> watermarks = WatermarkStrategy.<T>forBoundedOutOfOrderness(
                        settings.sensors().watermarkDelay())
                .withTimestampAssigner(time);
        return env.fromSource(source, watermarks, topic);
    }

    private static <T> KafkaSourceBuilder<T> source(Settings settings, String topic) {
        return KafkaSource.<T>builder()
                .setTopics(topic)
                .setGroupId(settings.name())
                .setClientIdPrefix(topic)
                .setProperty("register.consumer.metrics", "false")
                .setProperties(
                        topic.equals(settings.sensors().topic())
                                ? settings.kafka().consumer()
                                : settings.kafka().joinConsumer())
                .setStartingOffsets(OffsetsInitializer.earliest());
    }

    private static <T> Sink<T> jdbc(Settings settings, String sql, JdbcStatementBuilder<T> bind) {
        return JdbcSink.<T>builder()
                .withQueryStatement(sql, bind)
                .withExecutionOptions(JdbcExecutionOptions.builder()
                        .withBatchSize(Rivals.BATCH)
                        .withBatchIntervalMs(200)
                        .build())
                .buildAtLeastOnce(new JdbcConnectionOptionsBuilder()
                        .withUrl(Rivals.url(settings))
                        .withUsername(settings.postgres().user())
                        .withPassword(settings.postgres().password().reveal())
                        .build());
    }

    private static final class Fold implements AggregateFunction<Reading, Stats, Stats[]> {
        @Override
        public Stats createAccumulator() {
            return new Stats();
        }

        @Override
        public Stats add(Reading reading, Stats stats) {
            return stats.add(reading.ts, reading.temperature);
        }

        @Override
        public Stats[] getResult(Stats stats) {
            return new Stats[] {stats};
        }

        @Override
        public Stats merge(Stats one, Stats other) {
            throw new UnsupportedOperationException("only session windows merge");
        }
    }

    private static final class ToFiring implements WindowFunction<Stats[], Firing, String, TimeWindow> {
        @Override
        public void apply(String sensorId, TimeWindow window, Iterable<Stats[]> folded, Collector<Firing> out) {
            out.collect(new Firing(
                    sensorId,
                    window.getStart(),
                    window.getEnd(),
                    folded.iterator().next()));
        }
    }

    private static final class ReadUplink extends AbstractDeserializationSchema<Measures> {
        @Override
        public Measures deserialize(byte[] message) {
            return Uplink.read(message);
        }
    }

    private static final class FoldEach implements AggregateFunction<Measures, Stats[], Stats[]> {
        @Override
        public Stats[] createAccumulator() {
            return Stats.empty(ReadingData.MEASURES.size());
        }

        @Override
        public Stats[] add(Measures reading, Stats[] stats) {
            return Stats.addEach(stats, reading);
        }

        @Override
        public Stats[] getResult(Stats[] stats) {
            return stats;
        }

        @Override
        public Stats[] merge(Stats[] one, Stats[] other) {
            throw new UnsupportedOperationException("only session windows merge");
        }
    }

    private static final class ToPair extends ProcessJoinFunction<Order, Line, Pair> {
        @Override
        public void processElement(Order order, Line line, Context context, Collector<Pair> out) {
            out.collect(new Pair(order, line));
        }
    }
}
