package io.lowwater.cli.dwd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import java.time.Instant;
import java.util.Collection;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;

/** What follows from storing each stream's rows once, whatever joins they are in. */
class StoredRowsIT {
    private static final String CHANGE =
            "{'database':'shop','table':'%s','type':'%s','primary_key_columns':['%s'],'data':{%s}}";

    @Test
    void linesNeedNoTimeAndNoIdBesideTheirPrimaryKey() {
        try (Pipeline pipeline = shop()) {
            order(pipeline, "insert", "'order_id':1,'ts':1714557600");
            change(
                    pipeline,
                    "order_lines",
                    "insert",
                    "order_id','product_id",
                    "'order_id':1,'product_id':7,'amount':5");
            assertThat(pipeline.await().rows("select order_id, line_id, line_time, amount from dwd_order_detail"))
                    .containsExactly("1 7 null 5");
            assertThat(pipeline.rows("select order_id, line_id, ts from ods_lines"))
                    .containsExactly("1 7 null");
            assertThat(published(pipeline, "lines")).singleElement().asString().contains("\"line_time\":null");
            assertRight(pipeline);
        }
    }

    @Test
    void aJoinAColumnAndALookupThatAreAddedAfterKafkasRetentionFillThemselves() throws Exception {
        try (Pipeline pipeline = shop("streams.shipments.id=id", "dimensions.carriers.keep=*")) {
            for (int id = 0; id < 100; id++) {
                order(
                        pipeline,
                        "insert",
                        "'order_id':%d,'ts':1714557600,'ref':'r%1$d','discount':%1$d,'email':'a@example.org'"
                                .formatted(id));
                change(pipeline, "shipments", "insert", "id", "'id':%d,'ref':'r%1$d','carrier':3".formatted(id));
            }
            change(pipeline, "carriers", "insert", "id", "'id':3,'name':'Post'");
            pipeline.await().trim(pipeline.settings().orders().cdcTopic(), 201);

            restart(
                    pipeline,
                    "orders.columns.discount=numeric",
                    "orders.drop=email",
                    "dimensions.carriers.columns.name=text",
                    "streams.shipments.lookups.carriers=carrier",
                    "joins.shipped.left=orders",
                    "joins.shipped.right=shipments",
                    "joins.shipped.left-key=ref");
            assertThat(
                            pipeline.rows(
                                    "select count(*), sum(orders_discount), min(carriers_name), count(orders_extra -> 'email') from dwd_shipped_wide"))
                    .containsExactly("100 4950 Post 0");
            assertThat(published(pipeline, "shipped"))
                    .hasSize(100)
                    .anyMatch(message -> message.contains("\"orders_discount\":99"));
            pipeline.cli("status").ok();

            restart(pipeline, "orders.join-type=left", "orders.columns.discount=text");
            assertThat(pipeline.rows("select discount || '%' from ods_orders where order_id = '99'"))
                    .containsExactly("99%");
            order(pipeline, "insert", "'order_id':100,'ts':1714567600");
            Pipeline.eventually().untilAsserted(() -> assertThat(published(pipeline, "lines"))
                    .hasSize(100));
        }
    }

    @Test
    void aTableThatWasNeverReadIsNamedByStatusUntilARepairHasBroughtIt() {
        try (Pipeline pipeline = shop()) {
            order(pipeline, "insert", "'order_id':1,'ts':1714557600");
            change(pipeline, "shipments", "insert", "id", "'id':5");
            restart(pipeline.await(), "streams.shipments.id=id");
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("ods_shipments has gained a table or a field that was never stored");
            pipeline.cli("verify", "--repair").ok();
            assertThat(pipeline.rows("select id from ods_shipments")).containsExactly("5");
            assertRight(pipeline);
        }
    }

    @Test
    void aValueThatDoesNotFitCostsOnlyItsCellAndMakesStatusUnhealthy() {
        try (Pipeline pipeline = shop("orders.columns.rating=bigint", "dimensions.products.columns.description=text")) {
            order(pipeline, "insert", "'order_id':1,'ts':1714557600,'total_amount':30,'rating':'n/a'");
            change(pipeline, "products", "insert", "id", "'id':4,'description':'" + "x".repeat(19_000) + "'");
            assertThat(pipeline.await().rows("select total_amount, rating from ods_orders"))
                    .containsExactly("30 null");
            assertThat(pipeline.rows("select length(description) from dim_products"))
                    .containsExactly("19000");
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("In 1 row of ods_orders, a value does not fit", "rating");

            order(pipeline, "update", "'order_id':1,'ts':1714557600,'total_amount':30,'rating':4");
            assertThat(pipeline.await().rows("select total_amount, rating from ods_orders"))
                    .containsExactly("30 4");
            assertRight(pipeline);
        }
    }

    @Test
    void aRowThatPruningHasLeftStillTakesUpdates() {
        try (Pipeline pipeline = shop()) {
            order(pipeline, "insert", "'order_id':1,'ts':1714557600,'user_id':'ann'");
            order(pipeline, "insert", "'order_id':2,'ts':1714557600,'user_id':'bob'");
            change(
                    pipeline,
                    "order_lines",
                    "insert",
                    "line_id",
                    "'order_id':1,'line_id':1,'ts':" + Instant.now().getEpochSecond());
            pipeline.await().cli("prune", "--older-than", "30d").ok();
            order(pipeline, "update", "'order_id':1,'ts':1714557600,'user_id':null");
            assertThat(pipeline.await().rows("select order_id, user_id from ods_orders"))
                    .containsExactly("1 null");
            assertThat(published(pipeline, "lines")).singleElement().asString().contains("\"user_id\":null");
            assertThat(pipeline.rows("select from dead_letters")).isEmpty();
        }
    }

    @Test
    void aLookupMayStartFromAStandardFieldOrFromADimensionAndVerifyChecksTheWideView() {
        try (Pipeline pipeline = shop(
                "orders.lines.lookups.packs=quantity",
                "dimensions.packs.columns.name=text",
                "dimensions.packs.lookups.sizes=size_id",
                "dimensions.sizes.columns.name=text")) {
            order(pipeline, "insert", "'order_id':1,'ts':1714557600");
            change(pipeline, "order_lines", "insert", "line_id", "'order_id':1,'line_id':1,'quantity':6.0");
            change(pipeline, "packs", "insert", "id", "'id':6,'name':'six','size_id':2");
            change(pipeline, "sizes", "insert", "id", "'id':2,'name':'medium'");
            String wide = "select packs_name, sizes_name from dwd_order_detail_wide";
            assertThat(pipeline.await().rows(wide)).containsExactly("six medium");

            String definition = pipeline.rows("select pg_get_viewdef('dwd_order_detail_wide')")
                    .get(0);
            pipeline.execute("create or replace view dwd_order_detail_wide as "
                    + definition.replace("d1.name AS sizes_name", "d0.name AS sizes_name"));
            assertThat(pipeline.cli("verify").exits(1).out()).contains("dwd_order_detail_wide: ");
            pipeline.cli("verify", "--repair").ok();
            assertThat(pipeline.rows(wide)).containsExactly("six medium");
            assertRight(pipeline);
        }
    }

    @Test
    void aStreamWithAnIdOfSeveralFieldsJoinsItselfAndNoRowIsLate() {
        try (Pipeline pipeline = Pipeline.ofOrders(
                        "orders.enabled=false",
                        "streams.staff.id=site,number",
                        "streams.staff.columns.name=text",
                        "joins.reports.left=staff",
                        "joins.reports.right=staff",
                        "joins.reports.left-key=boss",
                        "joins.reports.right-key=name")
                .start(Job.ORDERS, Job.RECONCILE)) {
            pipeline.send(
                    pipeline.settings().dwd().stream("staff").topic(),
                    "{'site':'a','number':1,'name':'ann'}",
                    "{'site':'a','number':2,'name':'bob','boss':'ann'}",
                    "{'site':'b','number':1,'name':'cy','boss':'bob'}");
            assertThat(pipeline.await()
                            .rows("select left_id, left_name, right_id, right_name from dwd_reports order by 1"))
                    .containsExactly("a,2 bob a,1 ann", "b,1 cy a,2 bob");
            assertThat(published(pipeline, "reports")).hasSize(2);
            assertThat(pipeline.messages(pipeline.settings().orders().lateTopic()))
                    .isEmpty();
            assertRight(pipeline);
        }
    }

    @Test
    void twoSidesThatShareTheirIdsPairOnTime() {
        try (Pipeline pipeline = Pipeline.ofOrders(
                        "orders.enabled=false",
                        "streams.a.id=id",
                        "streams.b.id=id",
                        "joins.j.left=a",
                        "joins.j.right=b",
                        "joins.j.left-key=id")
                .start(Job.ORDERS, Job.RECONCILE)) {
            pipeline.settings()
                    .dwd()
                    .sourceTopics()
                    .forEach(topic -> pipeline.send(topic, "{'id':1,'ts':1714557600}", "{'id':2,'ts':1714557600}"));
            assertThat(published(pipeline.await(), "j")).hasSize(2);
            assertThat(pipeline.messages(pipeline.settings().orders().lateTopic()))
                    .isEmpty();
        }
    }

    @Test
    void alternativeFieldsReadTheRowsFromBeforeAndAfterARename() {
        try (Pipeline pipeline = shop(
                "orders.fields.total-amount=total,sum",
                "orders.columns.state=text",
                "orders.column-fields.state=state,status")) {
            order(pipeline, "insert", "'order_id':1,'sum':5,'status':'new'");
            order(pipeline, "insert", "'order_id':2,'total':6,'state':'paid'");
            assertThat(pipeline.await().rows("select order_id, total_amount, state, extra from ods_orders order by 1"))
                    .containsExactly("1 5 new null", "2 6 paid null");
            assertRight(pipeline);
        }
    }

    private static Pipeline shop(String... more) {
        return Pipeline.ofOrders(ArrayUtils.addAll(
                        more, "orders.format=maxwell", "orders.cdc.topic=cdc", "orders.payments.enabled=false"))
                .start(Job.ORDERS, Job.RECONCILE);
    }

    private static void order(Pipeline pipeline, String type, String columns) {
        change(pipeline, "orders", type, "order_id", columns);
    }

    private static void change(Pipeline pipeline, String table, String type, String primaryKey, String columns) {
        pipeline.send(
                pipeline.settings().orders().cdcTopic(),
                0,
                null,
                CHANGE.formatted(table, type, primaryKey, columns)
                        .replace('\'', '"')
                        .getBytes(UTF_8));
    }

    private static void restart(Pipeline pipeline, String... settings) {
        pipeline.set(settings).cli("init").ok();
        pipeline.stop(Job.ORDERS);
        pipeline.stop(Job.RECONCILE);
        pipeline.start(Job.ORDERS, Job.RECONCILE).await();
    }

    private static Collection<String> published(Pipeline pipeline, String join) {
        return pipeline.newestValues(pipeline.settings().dwd().join(join).topic())
                .values();
    }

    private static void assertRight(Pipeline pipeline) {
        pipeline.cli("verify").verifiedRows();
        pipeline.cli("status").ok();
    }
}
