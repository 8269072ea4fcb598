package io.lowwater.cli.deploy;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.StreamDeclaration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the jobs store and send, byte for byte. Release 0.1.0 lacks only the {@code key} of a late change-data row. Every later release must read these forms. */
class StoredFormsIT {
    @Test
    void aWindowOfTwoPartitionsAndALateReading() {
        try (Pipeline pipeline =
                Pipeline.with("kafka.partitions=2", "idle-timeout=1h").start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.readings("a,1,5", "b,1000,0");
            pipeline.send(topic, 1, null, "a,2,-1.5".getBytes(UTF_8));
            pipeline.await().send(topic, 1, null, "b,1000,0".getBytes(UTF_8));
            pipeline.await().awaitWatermark("sensors", 997).readings("a,3,8").await();

            assertThat(pipeline.rows("select encode(parts, 'hex') from window_rows where sensor_id = 'a'"))
                    .containsExactly(hex("""
                            0000000100000000                   # The first share is of generation 1, partition 0.
                            4014000000000000 00000000000003e8  # The minimum is 5, at 1000.
                            4020000000000000 402a000000000000  # The maximum is 8, and the sum 13.
                            4020000000000000 0000000000000bb8  # The latest value is 8, at 3000.
                            0000000000000002 0000000000000001  # It has 2 readings, of which 1 was reconciled.
                            0000000000000000 00000000          # The job folded those up to offset 0, index 0.
                            0000000100000001                   # The second share is of partition 1.
                            bff8000000000000 00000000000007d0
                            bff8000000000000 bff8000000000000
                            bff8000000000000 00000000000007d0
                            0000000000000001 0000000000000000
                            0000000000000000 00000000"""));
            assertThat(messages(pipeline, pipeline.settings().sensors().lateTopic()))
                    .containsExactly(json("""
                            a {'sensor_id':'a','ts':3000,'temperature':8.0,'topic':'%s','generation':1,'partition':0,\
                            'offset':2,'index':0,'lateness_ms':983001,'pipeline':'%s'}""", topic, id(pipeline)));
        }
    }

    @Test
    void anotherMeasureInAWindowOfTwoPartitionsOnTheLateTopicAndKept() {
        try (Pipeline pipeline = Pipeline.ofSensors(
                        "kafka.partitions=2",
                        "idle-timeout=1h",
                        "sensors.measures.h.field=h",
                        "sensors.keep-readings=true")
                .start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.readings("{'sensor_id':'a','ts':1,'h':5}", "{'sensor_id':'b','ts':1000,'h':0}");
            pipeline.send(topic, 1, null, "[{},{\"sensor_id\":\"a\",\"ts\":2,\"h\":-1.5}]".getBytes(UTF_8));
            pipeline.await().send(topic, 1, null, "{\"sensor_id\":\"b\",\"ts\":1000,\"h\":0}".getBytes(UTF_8));
            pipeline.await()
                    .awaitWatermark("sensors", 997)
                    .readings("{'sensor_id':'a','ts':3,'h':8}")
                    .await();

            String noTemperature =
                    "7ff0000000000000 0000000000000000 fff0000000000000 0000000000000000 0000000000000000 ffffe4290078d3ff 0000000000000000 0000000000000000";
            assertThat(pipeline.rows("select encode(parts, 'hex') from window_rows where sensor_id = 'a'"))
                    .containsExactly(hex("""
                    ffffffffffffffff                   # Each share is followed by its other measures.
                    0000000100000000 %1$s
                    0000000000000000 00000000          # The job folded partition 0 up to offset 0, index 0.
                    0001 01 68                         # One other measure follows, "h", as eight doubles.
                    4014000000000000 408f400000000000  # The minimum is 5, at 1000.
                    4020000000000000 402a000000000000  # The maximum is 8, and the sum 13.
                    4020000000000000 40a7700000000000  # The latest value is 8, at 3000.
                    4000000000000000 3ff0000000000000  # It has 2 readings, of which 1 was reconciled.
                    0000000100000001 %1$s
                    0000000000000000 00000001 0001 01 68
                    bff8000000000000 409f400000000000 bff8000000000000 bff8000000000000
                    bff8000000000000 409f400000000000 3ff0000000000000 0000000000000000""".formatted(noTemperature)));
            assertThat(
                            pipeline.rows(
                                    "select measures, millis, numbers, encode(positions, 'hex') from reading_chunks where sensor_id = 'a'"))
                    .containsExactly("{h} {0,1000,2000} {5,-1.5,8} " + hex("""
                            04 8080808010     # Offset 0, of a new source: generation 1, partition 0.
                            06 8180808010 01  # The same offset, of partition 1, with the index 1.
                            25 8080808010     # Two offsets on, of partition 0, and late."""));
            assertThat(messages(pipeline, pipeline.settings().sensors().lateTopic()))
                    .singleElement()
                    .asString()
                    .startsWith("a {\"sensor_id\":\"a\",\"ts\":3000,\"other_measures\":{\"h\":8.0},\"topic\":");
        }
    }

    @Test
    void aPairOfPlainRecords() {
        try (Pipeline pipeline = Pipeline.with().start(ORDERS, RECONCILE)) {
            pipeline.send(
                    pipeline.topic(StreamDeclaration.ORDERS),
                    "{'order_id':7,'ts':10,'user_id':'é','total_amount':1.50}");
            long sent = pipeline.lastTimestamp();
            pipeline.send(
                            pipeline.topic(StreamDeclaration.LINES),
                            "[{},{'order_id':7,'line_id':'x','ts':11,'quantity':2}]")
                    .await();

            String place =
                    "select row_key, source_table, record_key, kafka_timestamp, generation, kafka_partition, kafka_offset, record_index from ";
            assertThat(pipeline.rows(place + "ods_orders_rows"))
                    .containsExactly("7,,10000 # 10000 " + sent + " 2 0 0 0");
            assertThat(pipeline.rows(place + "ods_lines_rows"))
                    .containsExactly("7,x,11000 # 11000 " + (sent + 1) + " 3 0 0 1");
            assertThat(messages(
                            pipeline, pipeline.settings().dwd().join("lines").topic()))
                    .last()
                    .isEqualTo(json("""
                    {'order_id':'7','pair_id':'10000:11000:x'} {'order_id':'7','pair_id':'10000:11000:x',\
                    'order_time':'1970-01-01T00:00:10Z','user_id':'é','total_amount':1.50,'order_extra':null,\
                    'line_id':'x','line_time':'1970-01-01T00:00:11Z','sku_id':null,'quantity':2,'amount':null,\
                    'line_extra':null}"""));
        }
    }

    @Test
    void changeDataWithALateInsertAnUpdateAndADelete() {
        try (Pipeline pipeline = Pipeline.with(
                        "orders.format=maxwell",
                        "orders.cdc.topic=cdc",
                        "orders.join-type=right",
                        "orders.payments.keep=*")
                .start(ORDERS, RECONCILE)) {
            OrderSettings orders = pipeline.settings().orders();
            String change =
                    "{'table':'payments','type':'%s','data':{'order_id':7,'payment_id':'p','ts':10,'amount':%s,'n':1}}";
            pipeline.send(orders.cdcTopic(), "{'table':'orders','type':'insert','data':{'order_id':1,'ts':1000}}")
                    .awaitWatermark("payments", 900);
            // Changes of one row that are applied together give one record, so each is awaited.
            pipeline.send(orders.cdcTopic(), change.formatted("insert", "2.0")).await();
            long inserted = pipeline.lastTimestamp();
            pipeline.send(orders.cdcTopic(), change.formatted("update", 1)).await();
            pipeline.send(orders.cdcTopic(), change.formatted("delete", 1)).await();

            assertThat(messages(pipeline, orders.lateTopic()))
                    .containsExactly(json(
                            "7 {'stream':'payments','kind':'row','order_id':'7','key':9223372036854775807,'ts':10000,'payment_id':'p','method':null,'amount':2.0,'extra':'{\\'n\\':1}',"
                                    + "'topic':'%s','generation':2,'partition':0,'offset':1,'index':0,'timestamp':%s,'join':'payments','pipeline':'%s','stored':true}",
                            orders.cdcTopic(), inserted, id(pipeline)));
            assertThat(
                            pipeline.rows(
                                    "select row_key, source_table, row_state, order_id, payment_id, amount from ods_payments_rows"))
                    .containsExactly("order_id=7,payment_id=p payments deleted 7 p null");
            assertThat(messages(
                            pipeline, pipeline.settings().dwd().join("payments").topic()))
                    .last()
                    .isEqualTo(json("{'order_id':'7','pair_id':'none:row:p'} null"));
        }
    }

    @Test
    void theRowsOfADeclaredJoinAndOfADimension() {
        try (Pipeline pipeline = Pipeline.with(
                        "sensors.enabled=false",
                        "orders.enabled=false",
                        "streams.a.id=id",
                        "streams.b.id=id",
                        "joins.j.left=a",
                        "joins.j.left-key=k",
                        "joins.j.right=b",
                        "joins.j.right-key=k",
                        "dimensions.d.columns.name=text")
                .start(ORDERS, RECONCILE)) {
            String[] records = {"{'id':1,'ts':10,'k':'x'}", "{'id':2,'ts':10}"};
            pipeline.send(pipeline.settings().dwd().stream("a").topic(), records)
                    .send(pipeline.settings().dwd().stream("b").topic(), records)
                    .send(pipeline.settings().dwd().dimensions().get(0).topic(), "{'id':3,'name':'n'}")
                    .await();

            // The two records without a join key are alike in all but their side, and stay apart.
            assertThat(pipeline.messages(pipeline.settings().dwd().join("j").topic()))
                    .extracting(message -> message[0])
                    .containsOnly(json("{'join_key':'x','pair_id':'1108541739420359849:1584373324460964624:1'}"));
            assertThat(pipeline.rows("select replace(row_key, chr(1), '^') from ods_a_rows"))
                    .containsExactlyInAnyOrder("1,,10000,x", "2,,10000,");
            assertThat(pipeline.rows("select replace(join_key, chr(1), '^') from dwd_j_keys where join_key <> 'x'"))
                    .containsExactlyInAnyOrder("^282959888488101371", "^1626312084039987895");
            // A dimension's plain row is identified by a salted hash of its Kafka key or, without one, of its id.
            assertThat(pipeline.rows("select id, row_key, kafka_timestamp from dim_d_rows"))
                    .singleElement()
                    .asString()
                    .matches("3 #[0-9a-f]{64} " + pipeline.lastTimestamp());
        }
    }

    private static List<String> messages(Pipeline pipeline, String topic) {
        return pipeline.messages(topic).stream()
                .map(message -> message[0] + " " + message[1])
                .toList();
    }

    private static String id(Pipeline pipeline) {
        return pipeline.rows("select id from pipeline").get(0);
    }

    private static String json(String singleQuoted, Object... values) {
        return singleQuoted.formatted(values).replace('\'', '"');
    }

    private static String hex(String annotated) {
        return annotated.replaceAll("#.*|\\s", "");
    }
}
