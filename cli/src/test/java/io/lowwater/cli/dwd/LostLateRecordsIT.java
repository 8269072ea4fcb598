package io.lowwater.cli.dwd;

import static io.lowwater.config.StreamDeclaration.LINES;
import static io.lowwater.config.StreamDeclaration.ORDERS;
import static io.lowwater.config.StreamDeclaration.PAYMENTS;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.JoinSettings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * A late order is stored, and its message on the late topic is lost before the reconciler has read it. The order still waits for its
 * payment, so the DWD topic lacks nothing yet when the repair compares it.
 */
class LostLateRecordsIT {
    @Test
    void afterARepairTheOrderPairsWithAPaymentThatComesOnTime() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders().start(Job.ORDERS)) {
            loseALateOrderAndRepair(pipeline);

            pipeline.send(pipeline.topic(PAYMENTS), "{'order_id':'late','payment_id':1,'ts':1001}")
                    .await();

            assertThat(messagesOfTheLateOrder(pipeline))
                    .singleElement()
                    .asString()
                    .contains("\"payment_id\":\"1\"");
        }
    }

    @Test
    void afterARepairTheOrderIsPublishedAsUnmatchedWhenItComesDue() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.join-type=left").start(Job.ORDERS)) {
            loseALateOrderAndRepair(pipeline);
            assertThat(messagesOfTheLateOrder(pipeline)).isEmpty();

            advanceTo(pipeline, 100_000);

            assertThat(messagesOfTheLateOrder(pipeline.await()))
                    .singleElement()
                    .asString()
                    .contains("\"payment_id\":null");
        }
    }

    @Test
    void afterARepairAnIncrementalLoadGetsTheOrdersKey() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders().start(Job.ORDERS)) {
            long mark = Long.parseLong(pipeline.rows("select change_mark()").get(0));
            loseALateOrderAndRepair(pipeline);

            String changes = payments(pipeline).relation() + "_changes";
            assertThat(pipeline.rows("select order_id from " + changes + " where change_id >= ?", mark))
                    .contains("late");
        }
    }

    @Test
    void aLossDuringARepairNeedsAnotherRepair() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders().start(Job.ORDERS);
                Connection blocker = Database.connect(pipeline.settings().postgres())) {
            loseALateOrder(pipeline);
            blocker.setAutoCommit(false);
            Sql.update(blocker, "lock table join_layouts in share mode");
            CompletableFuture<Cli> repair = CompletableFuture.supplyAsync(
                    () -> pipeline.cli("verify", "--repair"), work -> new Thread(work, "repair").start());
            pipeline.awaitBlocked(1, Duration.ofSeconds(1));

            // This is how init --accept-loss records another loss.
            pipeline.execute("update source_topics set incomplete_since = now() where incomplete_since is not null");
            blocker.commit();

            assertThat(repair.join().exits(1).out()).contains("has lost records since this repair began");
            assertThat(pipeline.cli("verify", "--repair").ok().out()).contains("counts as complete again");
        }
    }

    private static void loseALateOrderAndRepair(Pipeline pipeline) throws Exception {
        loseALateOrder(pipeline);
        pipeline.cli("verify", "--repair").ok();
    }

    private static void loseALateOrder(Pipeline pipeline) throws Exception {
        String lateTopic = pipeline.settings().orders().lateTopic();
        advanceTo(pipeline, 1000);
        pipeline.send(pipeline.topic(ORDERS), "{'order_id':'late','ts':900}").awaitStored(Job.ORDERS);
        assertThat(pipeline.messages(lateTopic)).isNotEmpty();

        pipeline.deleteTopic(lateTopic);
        pipeline.cli("init").ok();
        pipeline.start(Job.RECONCILE).await();
    }

    private static void advanceTo(Pipeline pipeline, long second) {
        pipeline.send(pipeline.topic(ORDERS), "{'order_id':%1$s,'ts':%1$s}".formatted(second))
                .send(pipeline.topic(LINES), "{'order_id':%1$s,'line_id':1,'ts':%1$s}".formatted(second))
                .send(pipeline.topic(PAYMENTS), "{'order_id':%1$s,'payment_id':1,'ts':%1$s}".formatted(second))
                .awaitWatermark("payments", second - 10);
    }

    private static List<String> messagesOfTheLateOrder(Pipeline pipeline) {
        return pipeline.newestValues(payments(pipeline).topic()).values().stream()
                .filter(value -> value != null && value.contains("\"late\""))
                .toList();
    }

    private static JoinSettings payments(Pipeline pipeline) {
        return pipeline.settings().dwd().join("payments");
    }
}
