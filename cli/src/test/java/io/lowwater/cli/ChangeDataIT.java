package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.cli.testing.PostgresChanges.TIME;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.PostgresChanges;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How the rows of change data get back in step, and outlast retention. */
class ChangeDataIT {
    private static final String LINES =
            "select order_id, line_id from dwd_order_detail_outer where line_id is not null order by 1, 2";
    private static final String UNCHANGED_NOTE = "'total_amount':20,'note':'__debezium_unavailable_value'";

    @Test
    void aTruncateAlsoEndsEarlierRowsThatAnotherPartitionBringsLater() {
        try (Pipeline pipeline = pipeline("kafka.partitions=3")) {
            PostgresChanges shop = new PostgresChanges(pipeline);
            shop.at(0, 100).line("c", 1, 10).at(1, 300).line("c", 1, 12);
            pipeline.await();
            shop.at(2, 200).truncateLines();
            assertThat(pipeline.await().rows(LINES)).containsExactly("1 12");

            shop.at(0, 150).line("c", 1, 11).at(0, 400).line("c", 2, 10);

            assertThat(pipeline.await().rows(LINES)).containsExactly("1 12", "2 10");
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void keysThatAreUsedAgainAfterATruncateBelongToTheNewRows() {
        try (Pipeline pipeline = pipeline("kafka.partitions=3")) {
            PostgresChanges shop = new PostgresChanges(pipeline);
            shop.at(0, 100).serialLine(1, 10).serialLine(2, 11).at(0, 300).serialLine(1, 20);
            pipeline.await();
            shop.at(1, 200).truncateLines();
            pipeline.await();
            shop.at(0, 400).serialLine(2, 21);

            assertThat(pipeline.await().rows(LINES)).containsExactly("1 20", "1 21");
            assertThat(pipeline.rows("select reason, kafka_offset from dead_letters"))
                    .as("the warning about the insert that overtook the truncate")
                    .containsExactly("unknown_key 2");
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void withdrawClearsWhatASnapshotLacksAndAReplayDoesNotBringItBack() {
        try (Pipeline pipeline = pipeline()) {
            PostgresChanges shop = new PostgresChanges(pipeline)
                    .order("c", 1, TIME, "'note':'a'")
                    .line("c", 1, 10)
                    .line("c", 1, 11);
            String since = "--not-seen-since=" + Instant.ofEpochMilli(pipeline.lastTimestamp() + 1);
            shop.line("r", 1, 10);
            pipeline.await();

            assertThat(pipeline.cli("withdraw", "lines", since, "--dry-run")
                            .ok()
                            .out())
                    .startsWith("Would withdraw 1 row of lines");
            assertThat(pipeline.rows(LINES)).containsExactly("1 10", "1 11");
            assertThat(pipeline.cli("withdraw", "lines", since).ok().out()).startsWith("Withdrew 1 row of lines");
            assertThat(pipeline.cli("withdraw", "lines", since).ok().out()).startsWith("Withdrew 0 rows");
            pipeline.stop(ORDERS);
            pipeline.execute("update source_progress set next_offset = 0, accepted = 0 where generation in "
                    + "(select generation from source_topics where topic like '%-cdc')");
            assertThat(pipeline.start(ORDERS).await().rows("select line_id from dwd_order_detail"))
                    .containsExactly("10");
            pipeline.cli("verify").verifiedRows();

            shop.line("u", 1, 11);
            assertThat(pipeline.await().rows(LINES)).containsExactly("1 10", "1 11");
            assertThat(pipeline.cli("withdraw", "lines", "--not-seen-since=2999-01-01")
                            .exits(2)
                            .err())
                    .contains("in the future");
            assertThat(pipeline.cli("withdraw", "orders", since, "--dry-run")
                            .ok()
                            .out())
                    .contains("those are all of its rows");
            pipeline.stop(ORDERS);
            shop.line("r", 1, 10);
            pipeline.flush();
            assertThat(pipeline.cli("withdraw", "lines", since).exits(1).err())
                    .contains("the orders job is not running");
        }
    }

    @Test
    void aPartialUpdateMergesIntoARowThatKafkaNoLongerHas() throws Exception {
        try (Pipeline pipeline = pipeline()) {
            PostgresChanges shop = new PostgresChanges(pipeline).order("c", 1, TIME, "'total_amount':10,'note':'long'");
            pipeline.await().stop(ORDERS);
            pipeline.trim(pipeline.settings().orders().cdcTopic(), 1);
            shop.order("u", 1, "2024-05-03T10:00:00Z", UNCHANGED_NOTE)
                    .order("c", 2, "2024-05-03T10:00:00Z", "'total_amount':1");
            String orders =
                    "select order_id, total_amount, order_extra ->> 'note' from dwd_order_detail_outer order by 1";
            pipeline.start(ORDERS).await();

            assertThat(pipeline.cli("verify", "--repair").verifiedRows().out()).contains("not compared");

            assertThat(pipeline.rows(orders)).containsExactly("1 20 long", "2 1 null");
            shop.order("u", 3, TIME, UNCHANGED_NOTE);
            assertThat(pipeline.await().cli("status").out())
                    .contains("1 change could not be applied", "verify --source --repair");
        }
    }

    @Test
    void pruneRemovesTheSourceRowsOfPrunedOrdersAlone() {
        try (Pipeline pipeline = pipeline()) {
            String recent = Instant.now().plusSeconds(200).toString();
            PostgresChanges shop = new PostgresChanges(pipeline)
                    .order("c", 1, TIME, "'note':'old'")
                    .line("c", 1, 10)
                    .order("c", 2, recent, "'note':'long'");
            pipeline.await().cli("prune", "--before=2024-06-01").ok();
            assertThat(pipeline.rows(
                            "select order_id from ods_orders_rows union all select order_id from ods_lines_rows"))
                    .containsExactly("2");

            pipeline.cli("prune", "--before=" + Instant.ofEpochMilli(pipeline.lastTimestamp() + 1))
                    .ok();

            assertThat(pipeline.rows("select row_key from ods_orders_rows")).containsExactly("order_id=2");
            shop.order("u", 2, recent, UNCHANGED_NOTE);
            assertThat(pipeline.await().rows("select total_amount, order_extra ->> 'note' from dwd_order_detail_outer"))
                    .containsExactly("20 long");
        }
    }

    private static Pipeline pipeline(String... settings) {
        return Pipeline.ofOrders(
                        Stream.concat(Stream.of("orders.format=debezium", "orders.cdc.topic=cdc"), Stream.of(settings))
                                .toArray(String[]::new))
                .start(ORDERS, RECONCILE);
    }
}
