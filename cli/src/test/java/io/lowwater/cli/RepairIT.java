package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import java.util.List;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A repair destroys nothing that only earlier settings could read. */
class RepairIT {
    private static final String WINDOWS =
            "select to_millis(window_start) / 1000, min_value, readings from measure_windows where sensor_id = 'a' and measure = 'humidity' order by 1";
    private static final String CHANGE = "{'table':'%s','type':'insert','primary_key_columns':['id'],'data':{%s}}";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theReadingsOfARenamedFieldStayUntilTheirLossIsAccepted(boolean keepsReadings) {
        try (Pipeline pipeline = Pipeline.with(
                        "orders.enabled=false",
                        "sensors.keep-readings=" + keepsReadings,
                        "sensors.rollups=hour",
                        "sensors.measures.temperature.field=temperature",
                        "sensors.measures.humidity.field=rh")
                .start(SENSORS, RECONCILE)) {
            // The window from 15 s has one reading of the old field, and two of the new one that the job skips.
            pipeline.readings(rh(1, 50), rh(16, 51), humidity(17, 60), humidity(18, 61), humidity(31, 62), "b,1000,1")
                    .await()
                    .awaitWatermark("sensors", 997)
                    .readings(rh(2, 49))
                    .await();
            restart(pipeline, SENSORS, "sensors.measures.humidity.field=humidity");
            pipeline.execute("""
                    insert into sensor_windows (sensor_id, window_start, window_end, min_temperature, min_at, max_temperature, readings)
                    values ('ghost', to_timestamp(0), to_timestamp(15), 1, to_timestamp(0), 1, 1)""");
            String rest =
                    "select (select count(*) from late_readings), (select count(*) from sensor_readings where value < 60 and sensor_id = 'a'), "
                            + "(select min(min_value) from sensor_rollups where measure = 'humidity')";

            for (int again = 0; again < 2; again++) {
                assertThat(pipeline.cli("verify", "--repair").exits(1).out())
                        .contains(
                                "a, humidity: 2 windows from 1970-01-01T00:00:00.000Z",
                                "1 late reading",
                                "--accept-loss");
                assertThat(pipeline.rows(WINDOWS)).containsExactly("0 49 2", "15 51 1", "30 62 1");
                assertThat(pipeline.await().rows(rest)).containsExactly("1 " + (keepsReadings ? 3 : 0) + " 49");
                assertThat(pipeline.rows("select from sensor_windows where sensor_id = 'ghost'"))
                        .isEmpty();
            }

            if (keepsReadings) {
                pipeline.cli("verify", "--repair", "--accept-loss").ok();
                assertThat(pipeline.rows(WINDOWS)).containsExactly("15 60 2", "30 62 1");
                assertThat(pipeline.await().rows(rest)).containsExactly("0 0 60");
            } else {
                restart(pipeline, SENSORS, "sensors.measures.humidity.field=humidity,rh");
                pipeline.cli("verify", "--repair").ok();
                assertThat(pipeline.rows(WINDOWS)).containsExactly("0 49 2", "15 51 3", "30 62 1");
            }
            // The rows now follow today's settings, so a count that is too high is an ordinary fault again.
            pipeline.await()
                    .execute("update window_rows set other_figures[7] = 9 where window_start = to_timestamp(30)");
            pipeline.await().cli("verify", "--repair").ok();
            assertThat(pipeline.rows(WINDOWS)).endsWith("30 62 1");
        }
    }

    @Test
    void theValuesOfARenamedColumnStayWhileTheOtherRecordsOfTheirOrderAreMended() {
        try (Pipeline pipeline = Pipeline.with(
                        "sensors.enabled=false",
                        "orders.format=maxwell",
                        "orders.cdc.topic=cdc",
                        "orders.payments.enabled=false",
                        "orders.lines.fields.amount=price",
                        "orders.lines.columns.tax=numeric",
                        "dimensions.shop.columns.city=text")
                .start(ORDERS, RECONCILE)) {
            String line = "'id':%1$d,'line_id':%1$d,'order_id':'a','ts':10,%2$s";
            pipeline.send(
                            pipeline.topic(StreamDeclaration.ORDERS),
                            CHANGE.formatted("orders", "'id':1,'order_id':'a','ts':10,'user_id':'PERSONAL'"),
                            CHANGE.formatted("orders", "'id':2,'order_id':'b','ts':10,'state':'test'"),
                            CHANGE.formatted("order_lines", line.formatted(1, "'price':5,'tax':1,'phone':'PERSONAL'")),
                            CHANGE.formatted("order_lines", line.formatted(2, "'unit_price':7,'phone':'PERSONAL'")),
                            CHANGE.formatted("shop", "'id':1,'city':'PERSONAL'"),
                            CHANGE.formatted("shop", "'id':2,'city':'Xian'"))
                    .await();
            String updated = "select updated_at from dwd_order_detail where line_id = '1'";
            List<String> before = pipeline.rows(updated);
            restart(
                    pipeline,
                    ORDERS,
                    "orders.lines.fields.amount=unit_price",
                    "orders.filter=state!=test",
                    "dimensions.shop.table=shops");
            pipeline.execute("update dim_shop_rows set city = 'wrong' where id = '2'");
            String rows = "select order_id, line_id, amount, line_tax from dwd_order_detail_outer order by 1, 2";

            assertThat(pipeline.cli("verify", "--repair").exits(1).out())
                    .contains(
                            "ods_lines: order_id a, line_id 1: amount",
                            "ods_orders: order_id b: the whole row",
                            "dim_shop: id 1: the whole row")
                    .doesNotContain("PERSONAL");

            assertThat(pipeline.rows(rows)).containsExactly("a 1 5 1", "a 2 7 null", "b null null null");
            assertThat(pipeline.rows(updated)).isEqualTo(before);
            assertThat(pipeline.rows("select from dim_shop")).hasSize(2);
            assertThat(
                            pipeline.rows(
                                    "select from (select row_state from ods_orders_rows union select row_state from ods_lines_rows union select row_state from dim_shop_rows) r where row_state <> 'live'"))
                    .isEmpty();
            assertThat(pipeline.cli("verify").exits(1).out()).doesNotContainPattern("(?m)^topic .*: order");

            pipeline.cli("verify", "--repair", "--accept-loss").ok();
            assertThat(pipeline.rows(rows)).containsExactly("a 1 null 1", "a 2 7 null");
            assertThat(pipeline.rows("select from dim_shop")).isEmpty();

            // Removing these values is all that `drop` is for.
            pipeline.stop(RECONCILE);
            restart(pipeline, ORDERS, "orders.drop=user_id", "orders.lines.drop=Phone");
            pipeline.start(RECONCILE).cli("verify", "--repair").ok();
            assertThat(pipeline.rows("select d::text from dwd_order_detail d"))
                    .hasSize(2)
                    .noneMatch(row -> row.contains("PERSONAL"));
        }
    }

    @ParameterizedTest
    @CsvSource({"sensors.fields.sensor-id=x{sensor_id}, xa 0", "time-zone=-01:00, a 3600"})
    @Tag("ci")
    void readingsThatMoveToAnotherSensorOrTimeNeverCountTwice(String setting, String moved) {
        try (Pipeline pipeline = Pipeline.with("orders.enabled=false").start(SENSORS, RECONCILE)) {
            String windows =
                    "select sensor_id, to_millis(window_start) / 1000 from sensor_windows where min_temperature = 5";
            pipeline.readings(
                            "{'sensor_id':'a','ts':'1970-01-01T00:00:01','temperature':5}",
                            "{'sensor_id':'b','ts':9000,'temperature':1}")
                    .await()
                    .readings("b,20000,1")
                    .await()
                    .awaitWatermark("sensors", 19_000);
            restart(pipeline, SENSORS, setting);

            assertThat(pipeline.cli("verify", "--repair").exits(1).out()).contains("would then count twice");
            assertThat(pipeline.rows(windows)).containsExactly("a 0");

            pipeline.cli("verify", "--repair", "--accept-loss").ok();
            assertThat(pipeline.rows(windows)).containsExactly(moved);
        }
    }

    @Test
    @Tag("ci")
    void aSubmissionThatNeverRanEndsNoProtectionAndASparedWindowHoldsUpNoFill() {
        try (Pipeline pipeline = Pipeline.with("orders.payments.enabled=false", "sensors.measures.humidity.field=rh")
                .start(Job.values())) {
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':10,'note':'x'}")
                    .await();
            Settings renamed =
                    pipeline.set("sensors.measures.humidity.field=humidity").settings();
            SENSORS.define(StreamExecutionEnvironment.getExecutionEnvironment(), renamed);
            pipeline.readings(rh(1, 50), rh(1000, 51)).await().awaitWatermark("sensors", 997);
            restart(pipeline, SENSORS);
            List.of(ORDERS, RECONCILE).forEach(pipeline::stop);
            pipeline.set("orders.columns.note=text").cli("init").ok();

            assertThat(pipeline.start(ORDERS, RECONCILE)
                            .cli("verify", "--repair")
                            .exits(1)
                            .out())
                    .contains("a, humidity: 2 windows");
            assertThat(pipeline.rows("select note from ods_orders")).containsExactly("x");

            assertThat(pipeline.rows(WINDOWS)).containsExactly("0 50 1", "990 51 1");
            pipeline.await().cli("status").ok();
        }
    }

    /** The migration leaves such a row for each topic that a release has read. */
    @Test
    @Tag("ci")
    void rowsOfAReleaseThatRecordedNoSettingsAreSparedAndStillRepaired() {
        try (Pipeline pipeline = Pipeline.with("orders.payments.enabled=false").start(Job.values())) {
            pipeline.readings("a,1,5", "a,20,50", "a,1000,1")
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':10,'total_amount':3}")
                    .await()
                    .awaitWatermark("sensors", 997)
                    .execute("""
                            delete from input_settings;
                            insert into input_settings select distinct generation, '', '', null::bigint[] from source_progress;
                            update sensor_windows set min_temperature = -99 where min_temperature = 5""");
            restart(pipeline, ORDERS, "orders.epoch-unit=ms", "orders.fields.total-amount=total");
            assertThat(pipeline.cli("verify", "--repair").exits(1).out()).contains("has min -99");
            restart(pipeline, SENSORS, "sensors.valid.max=10");

            assertThat(pipeline.cli("verify", "--repair").exits(1).out())
                    .contains("a, temperature: 1 window from 1970-01-01T00:00:15.000Z", "order_id 1: total_amount");

            assertThat(pipeline.rows("select min_temperature from sensor_windows order by window_start"))
                    .containsExactly("5", "50", "1");
            assertThat(pipeline.rows("select to_millis(order_time), total_amount from dwd_order_detail_outer"))
                    .containsExactly("10000 3");
            assertThat(pipeline.rows("select from dead_letters")).isEmpty();
        }
    }

    @Test
    @Tag("ci")
    void aDeadLetterStaysIfItsRecordIsAcceptedNowButLiesBehindTheHorizon() {
        try (Pipeline pipeline = Pipeline.with("sensors.valid.min=0", "orders.payments.enabled=false")
                .start(Job.values())) {
            pipeline.readings("a,1,-5", "a,200,-6", "a,200,3", "a,201,4", "a,300,5", "a,1000,1")
                    .send(
                            pipeline.topic(StreamDeclaration.ORDERS),
                            "{'id':1,'ts':10}",
                            "{'id':2,'order_id':2,'ts':500}")
                    .await()
                    .awaitWatermark("sensors", 997)
                    .cli("prune", "--before=100")
                    .ok();
            pipeline.set("sensors.valid.min=", "orders.fields.order-id=id");

            pipeline.cli("verify", "--repair").ok();

            assertThat(pipeline.rows("select convert_from(payload, 'UTF8') from dead_letters"))
                    .containsExactlyInAnyOrder("a,1,-5", "{\"id\":1,\"ts\":10}");
            assertThat(pipeline.rows("select min(min_temperature) from sensor_windows"))
                    .containsExactly("-6");
        }
    }

    @Test
    @Tag("ci")
    void theRowsOfAnEarlierTopicStay() {
        try (Pipeline pipeline = Pipeline.with("orders.payments.enabled=false").start(Job.values())) {
            pipeline.readings("a,1,5")
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':10}")
                    .await();
            List.of(SENSORS, ORDERS).forEach(pipeline::stop);
            String name = pipeline.settings().name();
            pipeline.set("sensors.topic=" + name + "-new-readings", "orders.topic=" + name + "-new-orders")
                    .cli("init")
                    .ok();
            String rows = "select (select count(*) from sensor_windows), (select count(*) from dwd_order_detail_outer)";

            assertThat(pipeline.start(SENSORS, ORDERS)
                            .cli("verify", "--repair")
                            .exits(1)
                            .out())
                    .contains("a, temperature: 1 window", "ods_orders: order_id 1: the whole row");
            assertThat(pipeline.rows(rows)).containsExactly("1 1");

            pipeline.cli("verify", "--repair", "--accept-loss").ok();
            assertThat(pipeline.rows(rows)).containsExactly("0 0");
        }
    }

    @Test
    void theLossCanBeAcceptedOnlyByARepair() {
        assertThat(Cli.run("verify", "--accept-loss").exits(2).err()).contains("--accept-loss needs --repair");
    }

    private static void restart(Pipeline pipeline, Job job, String... settings) {
        pipeline.stop(job);
        pipeline.set(settings).start(job).await();
    }

    private static String rh(int second, int value) {
        return "{'sensor_id':'a','ts':%d,'rh':%d}".formatted(second, value);
    }

    private static String humidity(int second, int value) {
        return "{'sensor_id':'a','ts':%d,'humidity':%d}".formatted(second, value);
    }
}
