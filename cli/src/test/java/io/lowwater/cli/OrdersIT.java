package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.nio.file.Files;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class OrdersIT {
    /** Where an order is when its late line comes. */
    enum Partner {
        STORED,
        EMITTED_BUT_NOT_COMMITTED,
        STILL_TO_COME_ON_TIME,
        LATE_AS_WELL
    }

    @Test
    void theWorkedExampleGivesNineRows() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders().start(ORDERS, RECONCILE)) {
            for (String line : Files.readAllLines(Cli.ROOT.resolve("examples/late-orders.jsonl"))) {
                pipeline.send(
                                topic(
                                        pipeline,
                                        line.contains("\"lines\"")
                                                ? StreamDeclaration.LINES
                                                : StreamDeclaration.ORDERS),
                                line)
                        .await();
            }
            assertThat(pipeline.cli("export", "dwd_order_detail").ok().lines()).hasSize(1 + 9);
            assertThat(pipeline.rows(
                            "select line_id from dwd_order_detail where order_time = to_timestamp(9) order by 1"))
                    .containsExactly("a", "b");
        }
    }

    @ParameterizedTest(name = "seed {0}: {1}, {2}, shared topic {3}, holding {4}")
    @CsvSource({
        "1, json, inner, '', ''",
        "2, json, full, '', 20",
        "3, maxwell, left, db, 200000",
        "4, maxwell, right, '', 200000",
        "5, maxwell, full, db, 20"
    })
    void randomTrafficEqualsASqlJoin(long seed, String format, String type, String cdcTopic, String maxHeld) {
        Random random = new Random(seed * 7919);
        int lower = random.nextInt(9) - 6;
        try (Pipeline pipeline = Pipeline.ofOrders(
                "kafka.partitions=2",
                "orders.format=" + format,
                "orders.cdc.topic=" + cdcTopic,
                "orders.join-type=" + type,
                "orders.max-held=" + maxHeld,
                "orders.lines.lower=" + lower + "s",
                "orders.lines.upper=" + (lower + 1 + random.nextInt(6)) + "s",
                "orders.payments.lower=" + random.nextInt(2) + "s",
                "orders.payments.upper=" + (1 + random.nextInt(60)) + "s")) {
            pipeline.start(RECONCILE).start(ORDERS, Map.of("parallelism.default", "2"));
            Orders orders = new Orders(pipeline, seed);
            for (int round = 0; round < 8; round++) {
                orders.send(400);
                pipeline.await();
            }
            orders.passIntervals();
            pipeline.await();
            orders.assertStored();
            pipeline.settings().dwd().joins().forEach(join -> Orders.assertPublished(pipeline, join));
            pipeline.cli("verify").verifiedRows();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLateLineFindsItsOrder(Partner partner) throws Exception {
        String type = List.of("inner", "left", "right", "full").get(partner.ordinal());
        String order = "{'order_id':1,'ts':" + (partner == Partner.LATE_AS_WELL ? 95 : 100) + "}";
        boolean uncommitted = partner == Partner.EMITTED_BUT_NOT_COMMITTED;
        try (Pipeline pipeline = Pipeline.ofOrders("orders.join-type=" + type).start(ORDERS);
                Connection blocker = Database.connect(pipeline.settings().postgres())) {
            String orders = topic(pipeline, StreamDeclaration.ORDERS);
            if (partner == Partner.STORED) {
                pipeline.send(orders, order).awaitRunningJobs();
            }
            moveTime(pipeline, 100);
            pipeline.awaitWatermark("lines", 97)
                    .send(topic(pipeline, StreamDeclaration.LINES), "{'order_id':1,'line_id':'a','ts':96}");
            pipeline.awaitRunningJobs();
            if (uncommitted) {
                blocker.setAutoCommit(false);
                Sql.update(blocker, "lock table dwd_order_detail_keys in share mode");
                pipeline.send(orders, order);
                pipeline.awaitBlocked(1, Duration.ZERO);
            }

            pipeline.start(RECONCILE);
            if (uncommitted) {
                pipeline.awaitBlocked(2, Duration.ZERO);
                blocker.rollback();
            } else if (partner != Partner.STORED) {
                assertThat(pipeline.await()
                                .rows("select from dwd_order_detail_outer where order_id = '1' and order_time is null"))
                        .hasSize(1);
                pipeline.send(orders, order);
            }
            pipeline.await();
            moveTime(pipeline, 10_000);

            assertThat(pipeline.await()
                            .rows("select line_id, match_status from dwd_order_detail_outer where order_id = '1'"))
                    .containsExactly("a matched");
            Orders.assertPublished(pipeline, pipeline.settings().dwd().join("lines"));
        }
    }

    @Test
    void matchStatusTellsNeverPaidFromPaidTooLate() {
        try (Pipeline pipeline = Pipeline.ofOrders().start(ORDERS, RECONCILE)) {
            pipeline.send(
                    topic(pipeline, StreamDeclaration.ORDERS),
                    "{'order_id':1,'ts':0}",
                    "{'order_id':2,'ts':0}",
                    "{'order_id':3,'ts':9999}");
            pipeline.send(
                    topic(pipeline, StreamDeclaration.PAYMENTS),
                    "{'order_id':2,'payment_id':1,'ts':901,'amount':'0.10'}");
            moveTime(pipeline, 10_000);
            assertThat(
                            pipeline.awaitWatermark("payments", 9997)
                                    .await()
                                    .rows(
                                            "select order_id, amount, match_status from dwd_payment_outer where order_id < '9' order by 1, 2"))
                    .containsExactly(
                            "1 null no_partner", "2 0.10 out_of_bounds", "2 null out_of_bounds", "3 null waiting");
            assertThat(pipeline.cli("status").out()).contains("of payments fall outside the join's bounds");
        }
    }

    @Test
    void extremeValuesSurviveBothPaths() {
        String money = "99999999999999999999999999999999999999.00000000000000000000000000000000000001";
        try (Pipeline pipeline = Pipeline.ofOrders().start(ORDERS, RECONCILE)) {
            moveTime(pipeline, 100);
            pipeline.awaitWatermark("lines", 97);
            for (String time : List.of("'1000-01-01T00:00:00.001Z'", "200")) {
                String rest = ",'ts':" + time + ",'note':'" + "\\u0001".repeat(20_000) + "','big':1e300}";
                pipeline.send(
                        topic(pipeline, StreamDeclaration.ORDERS),
                        "{'order_id':'" + "é".repeat(500) + "','total_amount':-" + money + rest);
                pipeline.send(
                        topic(pipeline, StreamDeclaration.LINES),
                        "{'order_id':'" + "é".repeat(500) + "','line_id':'" + "l".repeat(1024) + "','amount':" + money
                                + rest);
            }
            assertThat(pipeline.await()
                            .rows("select amount, amount + total_amount = 0 from dwd_order_detail where amount > 0"))
                    .containsExactly(money + " t", money + " t");
            pipeline.cli("verify").verifiedRows();
        }
    }

    @ParameterizedTest
    @CsvSource({"200", "1"})
    @Tag("ci")
    void oneOrderTakesFiftyThousandLinesOnTimeOrLate(int second) {
        try (Pipeline pipeline = Pipeline.ofOrders().start(ORDERS, RECONCILE)) {
            moveTime(pipeline, 100);
            pipeline.awaitWatermark("lines", 97)
                    .send(topic(pipeline, StreamDeclaration.ORDERS), "{'order_id':1,'ts':" + second + "}");
            pipeline.send(
                    topic(pipeline, StreamDeclaration.LINES),
                    IntStream.range(0, 50_000)
                            .mapToObj(line -> "{'order_id':1,'line_id':" + line + ",'ts':" + second + "}")
                            .toArray(String[]::new));
            assertThat(pipeline.await().rows("select count(*) from dwd_order_detail where order_id = '1'"))
                    .containsExactly("50000");
        }
    }

    /** Sends a matched order with a line and a payment. */
    private static void moveTime(Pipeline pipeline, int second) {
        for (StreamDeclaration stream : StreamDeclaration.BUILT_IN) {
            pipeline.send(
                    topic(pipeline, stream), "{'order_id':'clock','line_id':1,'payment_id':1,'ts':" + second + "}");
        }
    }

    private static String topic(Pipeline pipeline, StreamDeclaration stream) {
        return pipeline.settings().dwd().stream(stream).topic();
    }
}
