package io.lowwater.cli.dwd;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Rows;
import io.lowwater.config.SettingsOptions;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** What the manual promises those who query the DWD layer. */
class AnalystsIT {
    @Test
    void theIncrementalQueryKeepsACopyEqualWhileTheJobsWriteAndATransactionCommitsLate() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.format=maxwell");
                Connection slow = Database.connect(pipeline.settings().postgres())) {
            Orders orders = new Orders(pipeline, 5);
            orders.send(300);
            pipeline.start(Job.ORDERS, Job.RECONCILE)
                    .await()
                    .execute("create table copy as table dwd_order_detail with no data");
            slow.setAutoCommit(false);
            Sql.update(slow, """
                    insert into dwd_order_detail_keys (join_key) values ('slow');
                    insert into ods_orders_rows (order_id, row_key, ts) values ('slow', 'slow', now());
                    insert into ods_lines_rows (order_id, line_id, row_key, ts) values ('slow', '1', 'slow', now())""");
            long mark = 0;
            for (int round = 0; round < 40; round++) {
                orders.send(40);
                pipeline.flush();
                mark = load(pipeline, mark);
                if (round == 15) {
                    slow.commit();
                }
            }
            pipeline.await();
            mark = load(pipeline, mark);

            Rows.assertSame(pipeline.rows("table copy"), pipeline.rows("table dwd_order_detail"));
            assertThat(pipeline.rows("select from copy where order_id = 'slow'"))
                    .hasSize(1);
            long last = mark;
            Pipeline.eventually()
                    .until(() -> pipeline.rows(query(load(pipeline, last))).isEmpty());
        }
    }

    @Test
    void aTimeRangeUsesAnIndexAndAnIndexOfTheUsersSurvivesInit() {
        try (Pipeline pipeline = Pipeline.ofOrders()) {
            pipeline.execute("""
                    insert into ods_orders_rows (order_id, row_key, ts, user_id) select n, n, to_timestamp(n), n from generate_series(1, 20000) n;
                    insert into ods_lines_rows (order_id, line_id, row_key, ts) select n, 1, n, to_timestamp(n) from generate_series(1, 20000) n;
                    create index mine on ods_orders_rows (user_id);
                    analyze ods_orders_rows, ods_lines_rows""");
            pipeline.set("orders.columns.note=text").cli("init").ok();

            for (String query : List.of(
                    "dwd_order_detail where order_time between to_timestamp(5) and to_timestamp(9)",
                    "dwd_order_detail_wide where line_time between to_timestamp(5) and to_timestamp(9)",
                    "dwd_order_detail_outer where order_time between to_timestamp(5) and to_timestamp(9)",
                    "dwd_order_detail where user_id = '5'")) {
                assertThat(String.join("\n", pipeline.rows("explain select * from " + query)))
                        .contains("Index")
                        .doesNotContain("Seq Scan on ods_");
            }
        }
    }

    @Test
    void theGmallExampleGivesAWholeLayerWithoutPersonalData() throws IOException {
        Path example = Cli.ROOT.resolve("examples/gmall.yaml");
        SettingsOptions options = CommandLine.populateCommand(new SettingsOptions(), "--config", example.toString());
        try (Pipeline pipeline = Pipeline.ofOrders(options.given(Map.of()).entrySet().stream()
                .map(Object::toString)
                .toArray(String[]::new))) {
            pipeline.cli(
                            "send",
                            "orders",
                            Cli.ROOT.resolve("examples/gmall.jsonl").toString())
                    .ok();
            pipeline.start(Job.ORDERS, Job.RECONCILE).await();

            assertThat(pipeline.rows(Files.readString(Cli.ROOT.resolve("examples/gmall-revenue.sql"))))
                    .extracting(row -> row.replaceFirst("\\S+ \\d\\d(:\\d\\d)\\S+", "$1"))
                    .containsExactly(":00 北京 1 149.7", ":01 浙江 1 49.9");
            assertThat(
                            pipeline.rows(
                                    "select line_id, sku_sku_name, user_user_level, order_order_status from dwd_order_detail_wide order by 1"))
                    .containsExactly(
                            "9001 Green tea, 250 g 2 1002", "9002 Teapot 2 1002", "9003 Green tea, 250 g 1 1001");
            assertThat(pipeline.rows(
                            "select orders_id, refunds_refund_amount, sku_sku_name from dwd_order_refund_wide"))
                    .containsExactly("501 49.9 Teapot");
            assertThat(pipeline.rows("select lines_id, activities_activity_id from dwd_order_activity"))
                    .containsExactly("9001 3");
            assertThat(pipeline.rows("select lines_id, coupons_coupon_id from dwd_order_coupon"))
                    .containsExactly("9003 5");
            assertThat(
                            pipeline.rows(
                                    "select r::text from ods_orders_rows r union all select r::text from ods_lines_rows r union all select r::text from ods_payments_rows r union all select r::text from dim_user_rows r"))
                    .noneMatch(row -> row.contains("Customer") || row.contains("consignee") || row.contains("Street"));
            assertThat(pipeline.rows("select line_id, total_amount, quantity from dwd_order_detail order by 1"))
                    .containsExactly("9001 149.7 2", "9002 149.7 1", "9003 49.9 1");
            assertThat(pipeline.rows(
                            "select payment_id, amount, payment_time = '2024-05-01T02:02:10Z' from dwd_payment"))
                    .containsExactly("301 149.7 t");
            assertThat(pipeline.cli("verify").verifiedRows().out())
                    .contains("24 records read = 15 in results + 0 dead letters + 9 skipped");
        }
    }

    private static String query(long mark) throws IOException {
        return Files.readString(Cli.ROOT.resolve("sql/queries/changed-orders.sql"))
                .replace(":mark;", Long.toString(mark));
    }

    /** Follows the query's own instructions, and returns the next mark. */
    private static long load(Pipeline pipeline, long mark) throws IOException {
        long next = Long.parseLong(pipeline.rows("select change_mark()").get(0));
        pipeline.execute("create temporary table changed as " + query(mark) + """
                ;
                delete from copy where order_id in (select order_id from changed);
                insert into copy select * from changed where line_id is not null""");
        return next;
    }
}
