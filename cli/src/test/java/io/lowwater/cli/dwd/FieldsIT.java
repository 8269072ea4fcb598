package io.lowwater.cli.dwd;

import static io.lowwater.cli.testing.Wording.wording;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.kafka.OutputTopics;
import io.lowwater.cli.testing.CapturedLog;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.StreamDeclaration;
import java.util.Arrays;
import java.util.HexFormat;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Typed columns, and fields that are stored nowhere. */
@Tag("ci")
class FieldsIT {
    private static final String MARKER = "NOWHERE_ELSE";

    @Test
    void eachTypeGetsAColumnAndAValueThatDoesNotFitIsADeadLetterThatNamesIt() {
        try (Pipeline pipeline = Pipeline.with(
                "sensors.enabled=false",
                "time-zone=Asia/Shanghai",
                "orders.columns.note=text",
                "orders.columns.shopId=bigint",
                "orders.columns.tax=numeric",
                "orders.columns.gift=boolean",
                "orders.columns.due_on=date",
                "orders.columns.paid=timestamptz",
                "orders.lines.columns.tags=jsonb")) {
            String orders = pipeline.topic(StreamDeclaration.ORDERS);
            String lines = pipeline.topic(StreamDeclaration.LINES);
            pipeline.start(Job.ORDERS, Job.RECONCILE)
                    .send(
                            orders,
                            "{'order_id':1,'ts':1714521600,'note':7,'shopId':'007','tax':'1.50','gift':1,'due_on':'2024/5/3','paid':'2024-05-01 08:00:01','other':1}",
                            "{'order_id':2,'ts':1714521600,'shopId':1.5}",
                            "{'order_id':3,'ts':1714521600,'due_on':'2024-02-30'}",
                            "{'order_id':4,'ts':1714521600,'note':{}}",
                            "{'order_id':5,'ts':1714529600,'gift':''}")
                    .send(
                            lines,
                            "{'order_id':1,'line_id':1,'ts':1714521600,'tags':['a',null]}",
                            "{'order_id':5,'line_id':1,'ts':1714529600}")
                    .await()
                    .send(lines, "{'order_id':1,'line_id':2,'ts':1714521601,'tags':{'late':true}}")
                    .await();

            assertThat(pipeline.rows("""
                            select line_id, order_note, "order_shopId" + 1, order_tax, order_gift, order_due_on, to_millis(order_paid), line_tags, order_extra
                            from dwd_order_detail order by order_id, line_id"""))
                    .containsExactly(
                            "1 7 8 1.50 t 2024-05-03 1714521601000 [\"a\", null] {\"other\": 1}",
                            "2 7 8 1.50 t 2024-05-03 1714521601000 {\"late\": true} {\"other\": 1}",
                            "1 null null null null null null null null");
            assertThat(pipeline.rows(
                            "select reason, split_part(detail, ',', 1) from dead_letters order by kafka_offset"))
                    .containsExactly(
                            "bad_column the column shopId is bigint",
                            "bad_column the column due_on is date",
                            "bad_column the column note is text");
            assertThat(pipeline.messages(
                            pipeline.settings().dwd().joins().get(0).topic()))
                    .anySatisfy(message -> assertThat(message[1])
                            .contains("\"order_paid\":\"2024-05-01T00:00:01Z\"", "\"order_shopId\":7")
                            .containsPattern("\"line_tags\":\\{\"late\": ?true}"));
            pipeline.cli("verify").verifiedRows();
            assertColumnsGoAndChangeTheirTypes(pipeline);
        }
    }

    private static void assertColumnsGoAndChangeTheirTypes(Pipeline pipeline) {
        // A column goes from the views at once, and from the table once no job writes it.
        pipeline.execute("create view mine as select order_id from dwd_order_detail");
        assertThat(pipeline.set("orders.columns.tax=").cli("init").exits(1).err())
                .contains("view mine depends on", "drop that view");
        pipeline.execute("drop view mine");
        assertThat(pipeline.cli("init").ok().out()).doesNotContain(wording("Dropped the column"));
        pipeline.stop(Job.ORDERS);
        pipeline.stop(Job.RECONCILE);
        assertThat(pipeline.start(Job.ORDERS, Job.RECONCILE)
                        .await()
                        .cli("init")
                        .ok()
                        .out())
                .contains("Dropped the column tax of ods_orders_rows");
        pipeline.stop(Job.ORDERS);
        pipeline.stop(Job.RECONCILE);
        pipeline.set("orders.columns.tax=text").cli("init").ok();
        pipeline.start(Job.ORDERS, Job.RECONCILE).await();
        assertThat(pipeline.rows("select distinct order_tax || '!' from dwd_payment_outer where order_id = '1'"))
                .containsExactly("1.50!");

        // A column may also change its type in one step.
        pipeline.stop(Job.ORDERS);
        pipeline.stop(Job.RECONCILE);
        assertThat(pipeline.set("orders.columns.shopId=numeric")
                        .cli("init")
                        .ok()
                        .out())
                .contains("The column shopId is now numeric");
        assertThat(pipeline.start(Job.ORDERS, Job.RECONCILE)
                        .await()
                        .rows("select \"shopId\" from ods_orders where order_id in ('1', '2') order by 1"))
                .containsExactly("1.5", "7");
        pipeline.cli("verify").verifiedRows();
    }

    @ParameterizedTest
    @ValueSource(strings = {"json", "maxwell", "debezium"})
    @Execution(ExecutionMode.SAME_THREAD) // There is one log to capture.
    void aMarkerInADroppedFieldIsFoundNowhere(String format) {
        try (CapturedLog log = new CapturedLog();
                Pipeline pipeline = Pipeline.with(
                        "sensors.enabled=false",
                        "orders.format=" + format,
                        "orders.join-type=full",
                        "idle-timeout=500ms",
                        "orders.drop=consignee,address.street,items.phone",
                        "orders.lines.keep=colour",
                        "dimensions.user.columns.level=bigint",
                        "joins.again.left=orders",
                        "joins.again.right=lines",
                        "joins.again.left-key=order_id")) {
            String hidden =
                    "'Consignee':'%1$s','address':{'city':'Xian','street':'%1$s'},'items':[{'phone':'%1$s','n':1}]"
                            .formatted(MARKER);
            String orders = pipeline.topic(StreamDeclaration.ORDERS);
            String users = pipeline.settings().dwd().dimensions().get(0).topic();
            Sender sender = (topic, table, row) -> pipeline.send(
                    topic,
                    0,
                    topic.equals(users) ? null : MARKER,
                    message(format, table, row).replace('\'', '"').getBytes(UTF_8));
            pipeline.start(Job.ORDERS, Job.RECONCILE);
            sender.send(orders, "orders", "{'order_id':1,'ts':1714529600000," + hidden + "}");
            sender.send(
                    pipeline.topic(StreamDeclaration.LINES),
                    "order_lines",
                    "{'order_id':1,'line_id':1,'ts':1714529600000,'colour':'red'," + hidden + "}");
            sender.send(users, "user", "{'id':1,'level':2," + hidden + "}");
            pipeline.await().awaitWatermark("lines", 1_714_529_000);
            sender.send(orders, "orders", "{'order_id':2,'ts':1714521600000," + hidden + "}");
            sender.send(orders, "orders", "{'order_id':3,'ts':'never'," + hidden + "}");
            sender.send(
                    orders,
                    "orders",
                    "{'order_id':4,'ts':1714521600000,'address':'{\\'street\\':\\'" + MARKER + "\\'}','consignee':'"
                            + MARKER + "\\u0000'}");
            sender.send(orders, "orders", "{'order_id':5,'consignee':" + MARKER + "}");
            sender.send(users, "user", "{'id':2,'level':'high'," + hidden + "}");
            pipeline.send(orders, MARKER, "['" + MARKER + "']", "{'consignee':'" + MARKER + "'}")
                    .await();

            assertThat(pipeline.rows("select order_id, order_extra, line_extra from dwd_order_detail_outer order by 1"))
                    .containsExactly(
                            "1 {\"items\": [{\"n\": 1}], \"address\": {\"city\": \"Xian\"}} {\"colour\": \"red\"}",
                            "2 {\"items\": [{\"n\": 1}], \"address\": {\"city\": \"Xian\"}} null",
                            "4 {\"address\": \"{}\"} null");
            assertThat(pipeline.rows("select from dead_letters")).hasSize(6);
            assertThat(pipeline.rows(
                            "select convert_from(payload, 'UTF8') from dead_letters where reason = 'bad_time'"))
                    .singleElement(InstanceOfAssertFactories.STRING)
                    .contains("Xian");
            assertThat(pipeline.messages(pipeline.settings().orders().lateTopic()))
                    .isNotEmpty();
            String hex = HexFormat.of().formatHex(MARKER.getBytes(UTF_8));
            for (String table : pipeline.rows("select tablename from pg_tables where schemaname = current_schema()")) {
                assertThat(pipeline.rows("select t::text from " + table + " t"))
                        .as(table)
                        .noneMatch(row -> row.contains(MARKER) || row.contains(hex));
            }
            for (String topic : OutputTopics.names(pipeline.settings())) {
                assertThat(pipeline.messages(topic)).as(topic).noneMatch(message -> Arrays.toString(message)
                        .contains(MARKER));
            }
            assertThat(pipeline.cli("verify").verifiedRows().toString() + pipeline.cli("status"))
                    .doesNotContain(MARKER);
            assertThat(log.text())
                    .containsPattern("Job " + Job.ORDERS.jobName(pipeline.settings()) + " .*RUNNING")
                    .doesNotContain(MARKER);
        }
    }

    private interface Sender {
        void send(String topic, String table, String row);
    }

    private static String message(String format, String table, String row) {
        return switch (format) {
            case "maxwell" ->
                "{'table':'" + table + "','type':'update','data':" + row + ",'old':{'consignee':'" + MARKER + "'}}";
            case "debezium" -> "{'op':'c','source':{'table':'" + table + "'},'after':" + row + "}";
            default -> row;
        };
    }
}
