package io.lowwater.bench;

import io.lowwater.config.Settings;
import java.time.ZoneId;
import java.util.stream.Collectors;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Flink SQL's TUMBLE into its JDBC sink. It has no allowed lateness, so it drops what is behind the watermark. */
final class SqlJob {
    private SqlJob() {}

    static void windows(StreamExecutionEnvironment env, Settings settings) {
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        tables.getConfig().setLocalTimeZone(ZoneId.of("UTC"));
        String client = settings.kafka().consumer().entrySet().stream()
                .map(property -> "'properties." + property.getKey() + "' = '" + property.getValue() + "'")
                .collect(Collectors.joining(", "));
        tables.executeSql("""
                create table readings (
                    sensor_id string, ts bigint, temperature double, rowtime as to_timestamp_ltz(ts, 3),
                    watermark for rowtime as rowtime - interval '2' second)
                with ('connector' = 'kafka', 'topic' = '%s', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
                      'properties.group.id' = '%s', 'properties.register.consumer.metrics' = 'false', %s)""".formatted(settings.sensors().topic(), settings.name(), client));
        tables.executeSql("""
                create table sensor_windows (
                    sensor_id string, window_start timestamp(3), window_end timestamp(3), min_temperature double,
                    min_at timestamp(3), max_temperature double, avg_temperature double, readings bigint,
                    primary key (sensor_id, window_start) not enforced)
                with ('connector' = 'jdbc', 'url' = '%s', 'table-name' = 'sensor_windows', 'username' = '%s',
                      'password' = '%s', 'sink.buffer-flush.max-rows' = '%d', 'sink.buffer-flush.interval' = '200ms')""".formatted(
                        Rivals.url(settings, true),
                        settings.postgres().user(),
                        settings.postgres().password().reveal(),
                        Rivals.BATCH));
        // SQL has no "time of the minimum", so the value and the time share one number.
        tables.createStatementSet().addInsertSql("""
                insert into sensor_windows
                select sensor_id, window_start, window_end, min(temperature),
                       cast(to_timestamp_ltz(mod(min(cast(temperature * 10 + 0.5 as bigint) * 10000000000000 + ts),
                                                 10000000000000), 3) as timestamp(3)),
                       max(temperature), avg(temperature), count(*)
                from table(tumble(table readings, descriptor(rowtime), interval '15' second))
                group by sensor_id, window_start, window_end""").attachAsDataStream();
    }
}
