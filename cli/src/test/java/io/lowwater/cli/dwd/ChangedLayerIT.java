package io.lowwater.cli.dwd;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.StreamDeclaration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The DWD layer when its settings, or the source's tables, change under stored rows. */
class ChangedLayerIT {
    private static final String CHANGE = "{'table':'%s','type':'%s','primary_key_columns':['id'],'data':{%s}}";

    @Test
    void aValueThatDidNotFitIsNoFaultOnceItsColumnIsGone() {
        try (Pipeline pipeline = Pipeline.with(
                "sensors.enabled=false",
                "orders.enabled=false",
                "dimensions.d.columns.name=text",
                "dimensions.d.columns.price=numeric")) {
            pipeline.start(Job.ORDERS)
                    .send(dimensionTopic(pipeline), "{'id':4,'name':'n','price':'n/a'}")
                    .await();
            assertThat(pipeline.rows("select id, name, price from dim_d")).containsExactly("4 n null");
            assertThat(pipeline.rows("select reason from dead_letters")).containsExactly("bad_column");

            restart(pipeline, "dimensions.d.columns.price=", Job.ORDERS)
                    .cli("verify")
                    .verifiedRows();

            assertThat(pipeline.rows("select from dead_letters")).isEmpty();
            assertThat(pipeline.rows("select id, name from dim_d")).containsExactly("4 n");
        }
    }

    @Test
    void keysAndLookupsMatchHoweverANumberIsWrittenAndWhereverItIsStored() {
        try (Pipeline pipeline = Pipeline.with(
                "sensors.enabled=false",
                "orders.lines.enabled=false",
                "orders.payments.enabled=false",
                "streams.r.id=id",
                "streams.r.columns.meta=jsonb",
                "joins.j.left=orders",
                "joins.j.left-key=order_id",
                "joins.j.right=r",
                "dimensions.d.columns.name=text",
                "dimensions.e.columns.name=text",
                "dimensions.f.columns.name=text",
                "orders.lookups.d=user_id",
                "streams.r.lookups.e=meta.bank",
                "streams.r.lookups.f=shop")) {
            pipeline.start(Job.ORDERS, Job.RECONCILE)
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1001.0,'ts':10,'user_id':7.0}")
                    .send(
                            pipeline.settings().dwd().sourceTopics().get(1),
                            "{'id':1,'ts':10,'order_id':1001.0,'meta':{'bank':4},'shop':4.0}");
            pipeline.settings()
                    .dwd()
                    .dimensions()
                    .forEach(one -> pipeline.send(one.topic(), "{'id':7,'name':'seven'}", "{'id':4.0,'name':'four'}"));
            String wide = "select join_key, d_name, e_name, f_name from dwd_j_wide";
            assertThat(pipeline.await().rows(wide)).containsExactly("1001 seven four four");

            pipeline.set("streams.r.columns.shop=bigint").cli("init").ok();
            assertThat(pipeline.rows(wide)).containsExactly("1001 seven four four");
        }
    }

    @Test
    void aRowOfARenamedTableIsMovedAndDeletedAndATableThatIsSwitchedOffIsNotRead() {
        try (Pipeline pipeline = Pipeline.with(
                "sensors.enabled=false",
                "orders.format=maxwell",
                "orders.cdc.topic=cdc",
                "orders.table=order*",
                "orders.lines.enabled=false",
                "streams.r.id=id",
                "streams.r.table=refund*",
                "joins.j.left=orders",
                "joins.j.left-key=order_id",
                "joins.j.right=r")) {
            String topic = pipeline.topic(StreamDeclaration.ORDERS);
            pipeline.start(Job.ORDERS, Job.RECONCILE)
                    .send(
                            topic,
                            CHANGE.formatted("order_lines", "insert", "'id':9,'order_id':'x','ts':10"),
                            CHANGE.formatted("refund", "insert", "'id':1,'order_id':'a','ts':10"),
                            CHANGE.formatted("refund", "insert", "'id':2,'order_id':'b','ts':10"))
                    .await();
            pipeline.send(
                            topic,
                            CHANGE.formatted("refund_v2", "delete", "'id':1,'order_id':'a','ts':10"),
                            CHANGE.formatted("refund_v2", "update", "'id':2,'order_id':'c','ts':10"))
                    .await();

            assertThat(pipeline.rows("select join_key, r_id from dwd_j_outer")).containsExactly("c 2");
            pipeline.cli("verify").verifiedRows();
        }
    }

    /** Order 1's insert is trimmed, so Kafka has only an update of it, while order 2 can be compared. */
    @Test
    void rowsWhoseKeyBecomesAHashAreStillUpdatedAndDeletedOnceAfterTheFill() throws Exception {
        try (Pipeline pipeline = Pipeline.with(
                "sensors.enabled=false",
                "orders.format=maxwell",
                "orders.cdc.topic=cdc",
                "orders.payments.enabled=false")) {
            String topic = pipeline.topic(StreamDeclaration.ORDERS);
            String order = "'id':%1$d,'order_id':'o%1$d','ts':%1$d0000,'total_amount':%2$d";
            String rows = "select order_id, total_amount from dwd_order_detail_outer order by 1";
            pipeline.start(Job.ORDERS, Job.RECONCILE)
                    .send(topic, CHANGE.formatted("orders", "insert", order.formatted(1, 5)))
                    .await()
                    .send(
                            topic,
                            CHANGE.formatted("orders", "update", order.formatted(1, 6)),
                            CHANGE.formatted("orders", "insert", order.formatted(2, 7)))
                    .await()
                    .trim(topic, 1);

            restart(pipeline, "orders.drop=id", Job.ORDERS, Job.RECONCILE)
                    .await()
                    .cli("verify", "--repair")
                    .ok();
            assertThat(pipeline.rows(rows)).containsExactly("o1 6", "o2 7");

            pipeline.send(
                            topic,
                            CHANGE.formatted("orders", "update", order.formatted(1, 8)),
                            CHANGE.formatted("orders", "update", order.formatted(2, 9)))
                    .await();
            assertThat(pipeline.rows(rows)).containsExactly("o1 8", "o2 9");
            pipeline.send(
                            topic,
                            CHANGE.formatted("orders", "delete", order.formatted(1, 8)),
                            CHANGE.formatted("orders", "delete", order.formatted(2, 9)))
                    .await();
            assertThat(pipeline.rows(rows)).isEmpty();
        }
    }

    @Test
    void aFieldThatIsLeftOutLaterLeavesAllThatKafkaStillHas() throws Exception {
        try (Pipeline pipeline = Pipeline.with(
                "sensors.enabled=false",
                "orders.format=maxwell",
                "orders.cdc.topic=cdc",
                "orders.payments.enabled=false",
                "orders.join-type=full")) {
            String topic = pipeline.topic(StreamDeclaration.ORDERS);
            String order = "'id':%d,'order_id':'%s','ts':%d,'phone':'PLANTED','status':1";
            pipeline.start(Job.ORDERS, Job.RECONCILE)
                    .send(
                            topic,
                            CHANGE.formatted("order_lines", "insert", "'id':1,'order_id':'a','line_id':1,'ts':10"),
                            CHANGE.formatted("orders", "insert", order.formatted(1, "a", 10)),
                            CHANGE.formatted("orders", "insert", order.formatted(2, "b", 9000)))
                    .await();
            pipeline.trim(topic, 1);

            // The primary key is not kept, so each source row's key becomes a hash. One row moves before the fill.
            restart(pipeline, "orders.keep=status", Job.ORDERS, Job.RECONCILE)
                    .send(topic, CHANGE.formatted("orders", "update", order.formatted(2, "c", 9000)))
                    .await();
            // A name in `keep` may have gone out of date with a rename, so only `drop` removes a field without being
            // asked twice.
            assertThat(pipeline.cli("verify", "--repair").exits(1).out())
                    .contains("ods_orders: order_id a: id, phone")
                    .doesNotContain(wording("counts as filled"), "PLANTED");
            assertThat(pipeline.rows("select order_extra ->> 'phone' from dwd_order_detail"))
                    .containsExactly("PLANTED");

            pipeline.cli("verify", "--repair", "--accept-loss").ok();

            assertThat(pipeline.rows("select order_id, order_extra, line_id from dwd_order_detail_outer order by 1"))
                    .containsExactly("a {\"status\": 1} 1", "c {\"status\": 1} null");
            assertThat(pipeline.rows("select r::text from ods_orders_rows r"))
                    .hasSize(2)
                    .noneMatch(image -> image.contains("PLANTED"));
        }
    }

    private static String dimensionTopic(Pipeline pipeline) {
        return pipeline.settings().dwd().dimensions().get(0).topic();
    }

    private static Pipeline restart(Pipeline pipeline, String setting, Job... jobs) {
        List.of(jobs).forEach(pipeline::stop);
        pipeline.set(setting).cli("init").ok();
        return pipeline.start(jobs).await();
    }
}
