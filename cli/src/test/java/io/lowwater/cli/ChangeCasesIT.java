package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Small files of change data, each of which stands for a kind of fault. Those named pg- were captured from Debezium on PostgreSQL. */
class ChangeCasesIT {
    private static final String CASES = "src/test/resources/change-data/";
    private static final String DETAIL =
            "select order_id, line_id, total_amount from dwd_order_detail_outer where order_id = any (?) order by 1, 2";

    @Test
    void debeziumsFilesGiveTheSourcesRows() {
        try (Pipeline pipeline = shared("debezium", "orders.lines.primary-key=line_id", "orders.cdc.decimals=plain")
                .start(ORDERS, RECONCILE)) {
            send(
                    pipeline,
                    "pg-default-delete.jsonl",
                    "pg-default-move.jsonl",
                    "pg-default-toast.jsonl",
                    "decimal-id.jsonl",
                    "variable-scale-id.jsonl");
            assertThat(send(pipeline, "pg-full-big-column.jsonl.gz")).contains("A field is left out of 2 rows");
            assertThat(details(pipeline, "1", "2", "3", "4", "5", "6", "1001", "1002"))
                    .containsExactly(
                            "1 10 30.00",
                            "1001 1 null",
                            "1002 null null",
                            "2 null 10.00",
                            "3 20 10.00",
                            "4 40 10.00",
                            "5 50 10.00",
                            "6 60 99.00");
            assertThat(
                            pipeline.rows(
                                    "select order_id, user_id, order_extra ->> 'status', length(order_extra ->> 'note') from dwd_order_detail where order_id in ('4', '6', '1001') order by 1"))
                    .containsExactly("1001 7 null null", "4 7 paid 3000", "6 7 new null");
            assertThat(pipeline.cli("status").out())
                    .contains("A field is left out of 2 rows")
                    .doesNotContain(wording("Dead letters"));
            send(pipeline, "string-decimal.jsonl");
            assertThat(details(pipeline, "4001")).containsExactly("4001 1 1500", "4001 2 1500");
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void aNumericIdJoinsAnIntegerAndATruncateEmptiesItsTable() {
        try (Pipeline pipeline = shared("debezium").start(ORDERS, RECONCILE)) {
            send(pipeline, "pg-numeric-id.jsonl");
            String payments = "select order_id, total_amount, payment_id, amount from dwd_payment_outer";
            assertThat(pipeline.await().rows(payments)).containsExactly("1 123.456 100 19.99");
            send(pipeline, "pg-truncate.jsonl");
            assertThat(pipeline.await().rows(payments)).containsExactly("1 123.456 null null");
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void theWarningsAboutTablesLeadToTheRightRows() {
        try (Pipeline pipeline = shared("debezium").start(ORDERS, RECONCILE)) {
            String missed =
                    "the rows of part.public.orders_2026_11, part.public.orders_2026_12 are skipped; if they are orders, set orders.table=orders*";
            assertThat(send(pipeline, "pg-partitioned.jsonl"))
                    .contains(missed, "Skipped 3 records of other tables: 2 of part.public.orders_2026_12");
            assertThat(pipeline.await().cli("status").out()).contains(missed, "Skipped 3 records of other tables");
            assertThat(send(pipeline, "table-names.jsonl"))
                    .contains("0 records, 3 skipped", "shop.public.ORDERS", "orders.lines.table=order_lines*");
            pipeline.await().stop(ORDERS);
            pipeline.set("orders.table=orders*", "orders.lines.table=order_lines*")
                    .start(ORDERS)
                    .cli("verify", "--repair")
                    .ok();
            assertThat(details(pipeline, "1", "2", "3", "6001", "6002"))
                    .containsExactly("1 10 10.00", "2 20 20.00", "3 30 30.00", "6001 null null", "6002 1 null");
            assertThat(pipeline.cli("status").out()).doesNotContain(wording("the rows of"));

            assertThat(dryRun(pipeline.set("orders.table="), "two-schemas.jsonl")
                            .err())
                    .contains("shop.public.orders, shop.staging.orders are read as one table");
            pipeline.stop(ORDERS);
            assertThat(send(pipeline.set("orders.table=public.orders").start(ORDERS), "two-schemas.jsonl"))
                    .doesNotContain(wording("Warning: "));
            assertThat(details(pipeline, "6101")).containsExactly("6101 1 10.5");
        }
    }

    @Test
    void withoutSchemasEachRefusalsAdviceLeadsToTheRightNumber() {
        try (Pipeline pipeline = shared("debezium")) {
            assertThat(dryRun(pipeline, "date-days.jsonl").exits(1).err()).contains("2 refused", "looks like a DATE");
            assertThat(dryRun(pipeline.set("orders.cdc.decimal-scale=2"), "string-decimal.jsonl")
                            .err())
                    .contains("'1500'", "orders.cdc.decimals=plain");
            assertThat(dryRun(pipeline, "pg-no-schemas-two-scales.jsonl").err())
                    .contains("order_id=SCALE to orders.lines.decimal-scales");
            pipeline.set("orders.decimal-scales=order_id=0", "orders.lines.decimal-scales=order_id=0");
            assertThat(dryRun(pipeline, "pg-no-schemas-two-scales.jsonl").err())
                    .contains("quantity=SCALE to orders.lines.decimal-scales");
            send(
                    pipeline.set("orders.lines.decimal-scales=order_id=0,quantity=3")
                            .start(ORDERS, RECONCILE),
                    "pg-no-schemas-two-scales.jsonl");
            assertThat(pipeline.await()
                            .rows("select order_id, total_amount, sku_id, quantity, amount from dwd_order_detail"))
                    .containsExactly("1 123.456 ABCD 1.500 19.99");
        }
    }

    @Test
    void maxwellsMinimalImagesMergeAndItsTimestampsHaveTheirOwnZone() {
        try (Pipeline pipeline =
                shared("maxwell", "orders.filter=status=new,paid").start(ORDERS, RECONCILE)) {
            send(pipeline, "maxwell-minimal.jsonl");
            assertThat(
                            pipeline.await()
                                    .rows(
                                            "select order_id, total_amount, order_extra ->> 'status' from dwd_order_detail order by 1"))
                    .containsExactly("10001 30.5 paid", "10002 31.5 paid");
            pipeline.cli("verify").verifiedRows();
        }
        assertThat(Cli.run(
                                "trace",
                                "orders",
                                CASES + "maxwell-timestamp-column.jsonl",
                                "--config=../examples/gmall.yaml",
                                "--join=payments",
                                "--json",
                                "--set=max-future=36500d",
                                "--set=orders.payments.time-zone=UTC")
                        .ok()
                        .out())
                .containsPattern("\"pair\".*\"payment_time\":\"2026-12-01T04:01:00Z\"");
    }

    @Test
    void ticdcsWatermarkIsSkippedAndFlinksWritersNeedNoTable() {
        try (Pipeline pipeline = shared("canal").start(ORDERS, RECONCILE)) {
            assertThat(send(pipeline, "ticdc.jsonl")).contains("3 records, 1 skipped");
            assertThat(details(pipeline, "8001")).containsExactly("8001 2 null");
            assertThat(dryRun(pipeline, "flink-canal-json.jsonl").exits(1).err())
                    .contains("unset orders.cdc.topic");
        }
        for (String format : List.of("canal", "debezium")) {
            try (Pipeline pipeline =
                    Pipeline.ofOrders("orders.format=" + format).start(ORDERS)) {
                send(pipeline, "flink-" + format + "-json.jsonl");
                assertThat(pipeline.await()
                                .rows("select order_time = '2024-03-14T08:00:00Z' from dwd_order_detail_outer"))
                        .containsExactly("t");
            }
        }
    }

    private static Pipeline shared(String format, String... more) {
        return Pipeline.ofOrders(
                        "orders.format=" + format, "orders.cdc.topic=cdc", "kafka.partitions=3", "max-future=36500d")
                .set(more);
    }

    /** Returns what {@code send} has said. */
    private static String send(Pipeline pipeline, String... files) {
        return Stream.of(files)
                .map(file -> pipeline.cli("send", "orders", CASES + file).ok().err())
                .collect(Collectors.joining());
    }

    private static Cli dryRun(Pipeline pipeline, String file) {
        return pipeline.cli("send", "orders", CASES + file, "--dry-run");
    }

    private static List<String> details(Pipeline pipeline, String... orderIds) {
        return pipeline.await().rows(DETAIL, (Object) orderIds);
    }
}
