package io.lowwater.cli.dwd;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.DeclaredJoin;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Declared joins equal the same join in SQL, also when they are added or changed later. */
@Tag("ci")
class DeclaredJoinsIT {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void aRandomJoinEqualsTheSameJoinInSql(int seed) {
        Random random = new Random(seed * 7919L);
        String format = seed % 3 == 0 ? "json" : "maxwell";
        try (Pipeline pipeline = Pipeline.with(DeclaredJoin.settings(
                seed % 2 == 0 ? "lines" : "claims",
                "sensors.enabled=false",
                "orders.enabled=" + (seed % 2 == 0),
                "orders.payments.enabled=false",
                "kafka.partitions=2",
                "idle-timeout=1s",
                "orders.format=" + format,
                "orders.cdc.topic=" + (seed == 2 || seed == 5 ? "cdc" : ""),
                "orders.max-held=" + (random.nextBoolean() ? "" : "20"),
                "streams.receipts.format=" + (seed == 5 ? "json" : ""),
                "dimensions.bank.format=" + (seed == 4 ? "json" : ""),
                "joins.settled.type="
                        + List.of("full", "left", "right", "full", "full", "inner")
                                .get(seed - 1),
                "joins.settled.lower=" + (seed % 4 == 1 ? "unbounded" : -500 * random.nextInt(8) + "ms"),
                "joins.settled.upper=" + (seed <= 2 ? "unbounded" : 500 * random.nextInt(8) + "ms")))) {
            DeclaredJoin join = new DeclaredJoin(pipeline, seed);
            join.send(300);
            pipeline.start(Job.ORDERS, Map.of("parallelism.default", "2"));
            pipeline.start(Job.RECONCILE);
            for (int round = 0; round < 4; round++) {
                join.send(150);
                pipeline.await();
                join.assertStored();
            }
            join.passIntervals();
            pipeline.await();
            join.assertPublished();
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void aJoinAndADimensionThatAreAddedToARunningPipelineAreFilledFromKafka(@TempDir Path folder) {
        String[] declared = DeclaredJoin.settings("lines", "joins.settled.type=full");
        try (Pipeline pipeline = Pipeline.ofOrders("orders.format=maxwell", "orders.cdc.topic=cdc")) {
            pipeline.start(Job.ORDERS, Job.RECONCILE).set(declared);
            DeclaredJoin join = new DeclaredJoin(pipeline, 1);
            assertThat(pipeline.cli("check").exits(1).out()).contains("lacks dwd_settled", "lowwater init");
            assertThat(pipeline.cli("init").ok().out())
                    .contains("Created dwd_settled_wide.", "Created dim_bank.")
                    .doesNotContain(wording("Warning: "));

            // The jobs with the old settings go on, and skip the new tables.
            join.send(300);
            pipeline.await();
            assertThat(pipeline.cli("check", "orders").exits(1).out())
                    .contains("upgrade the orders job and the reconciler together");
            assertThat(pipeline.cli("verify", "--repair").exits(1).err())
                    .contains("submit the orders job and the reconciler together");

            Map<String, String> saved = pipeline.stopWithSavepoint(Job.ORDERS, folder);
            pipeline.stop(Job.RECONCILE);
            pipeline.start(Job.ORDERS, saved);
            join.send(100);
            pipeline.start(Job.RECONCILE).await();
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("ods_receipts has gained a table", "dim_bank has gained a table");
            pipeline.cli("verify").exits(1);
            assertThat(pipeline.cli("verify", "--repair").ok().out()).contains("ods_receipts counts as filled");
            join.assertStored();
            assertThat(pipeline.cli("status").out()).doesNotContain(wording("has gained a table"));

            // The filled rows can be moved and deleted.
            join.send(300);
            join.passIntervals();
            pipeline.await();
            join.assertStored();
            join.assertPublished();
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void newBoundsTakeInitAndARestart() {
        try (Pipeline pipeline = Pipeline.with(DeclaredJoin.settings(
                "claims",
                "sensors.enabled=false",
                "orders.format=maxwell",
                "orders.join-type=full",
                "idle-timeout=1s",
                "joins.settled.lower=-1s",
                "joins.settled.upper=1s"))) {
            DeclaredJoin join = new DeclaredJoin(pipeline, 3);
            Orders orders = new Orders(pipeline, 3);
            join.send(400);
            orders.send(300);
            join.passIntervals();
            orders.passIntervals();
            pipeline.start(Job.ORDERS, Job.RECONCILE).await();
            join.assertPublished();

            pipeline.set("joins.settled.lower=0s", "joins.settled.upper=unbounded", "orders.lines.upper=1s");
            assertThat(pipeline.cli("init").ok().out()).contains("Updated dwd_settled.");
            join.assertStored();
            pipeline.stop(Job.ORDERS);
            pipeline.stop(Job.RECONCILE);
            pipeline.start(Job.ORDERS, Job.RECONCILE).await();

            join.assertPublished();
            Orders.assertPublished(pipeline, pipeline.settings().dwd().join("lines"));
            assertThat(pipeline.rows("select max(line_time - order_time) from dwd_order_detail"))
                    .containsExactly("00:00:01");
            join.send(100);
            pipeline.await();
            join.assertStored();
            pipeline.cli("verify").verifiedRows();

            pipeline.set("joins.settled.left-key=fee");
            assertThat(pipeline.cli("check").exits(1).out())
                    .contains("joins.settled is claims on fee", "give the join another name");
        }
    }

    @Test
    void verifyFindsAndMendsWrongRowsOfAJoinItsTopicAndADimension() {
        try (Pipeline pipeline = Pipeline.with(DeclaredJoin.settings(
                "claims", "sensors.enabled=false", "orders.enabled=false", "joins.settled.type=full"))) {
            DeclaredJoin join = new DeclaredJoin(pipeline, 4);
            join.send(300);
            join.passIntervals();
            pipeline.start(Job.ORDERS, Job.RECONCILE).await();
            join.assertPublished();
            pipeline.execute("""
                    update ods_claims_rows set fee = -1 where fee % 7 = 0;
                    delete from ods_receipts_rows where fee % 2 = 0 and extra #>> '{ref,txn}' is null;
                    update dim_bank_rows set name = 'wrong' where id = (select min(id) from dim_bank);
                    insert into dim_bank_rows (id, row_key) values ('99', '99')""");

            assertThat(pipeline.cli("verify").exits(1).out())
                    .contains("ods_claims: id ", "ods_receipts: id ", "dim_bank: id 99 is surplus", "wrong");
            pipeline.cli("verify", "--repair").ok();
            join.assertStored();
            join.assertPublished();
            pipeline.cli("verify").verifiedRows();

            assertThat(pipeline.cli("export", "dwd_settled_wide").ok().lines().get(0))
                    .isEqualTo(
                            "join_key,claims_id,claims_time,claims_extra,claims_fee,receipts_id,receipts_time,receipts_extra,receipts_fee,bank_name");
            List<String> banks = pipeline.rows("table dim_bank");
            pipeline.cli("prune", "--before", "2024-05-01T12:00:00Z").ok();
            assertThat(pipeline.rows("select join_key from dwd_settled_outer"))
                    .hasSize(20)
                    .allMatch(key -> key.startsWith("last"));
            assertThat(pipeline.rows("table dim_bank")).isEqualTo(banks);
        }
    }

    @Test
    void whatIsSwitchedOffHasNoJobTopicOrRowAndASavepointFromBeforeStillResumes(@TempDir Path folder) throws Exception {
        try (Pipeline pipeline = Pipeline.with("sensors.enabled=false")) {
            pipeline.start(Job.ORDERS, Job.RECONCILE);
            Map<String, String> saved = pipeline.stopWithSavepoint(Job.ORDERS, folder);
            pipeline.stop(Job.RECONCILE);
            pipeline.set("orders.payments.enabled=false").start(Job.RECONCILE).start(Job.ORDERS, saved);
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':1714521600}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':1,'ts':1714521601}")
                    .await();

            assertThat(Job.enabled(pipeline.settings())).containsExactly(Job.ORDERS, Job.RECONCILE);
            assertThat(pipeline.rows(
                            "select (select count(*) from dwd_order_detail), (select count(*) from dwd_payment_keys)"))
                    .containsExactly("1 0");
            assertThat(pipeline.cli("status").ok().out()).doesNotContain("sensors");
            assertThat(pipeline.cli("verify").verifiedRows().out()).doesNotContain("window", "payment");
            assertThat(pipeline.cli("send", "payments", "--dry-run").exits(2).err())
                    .contains("no input 'payments'");
            try (Admin admin = pipeline.admin()) {
                assertThat(admin.listTopics().names().get())
                        .doesNotContain(
                                pipeline.settings().sensors().topic(),
                                pipeline.settings().sensors().lateTopic());
            }
        }
    }
}
