package io.lowwater.cli.dwd;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;

/** A value means what it meant at the source, however its connector spells it. */
class SourceValuesIT {
    private static final String CASES = "src/test/resources/change-data/";
    private static final String DETAIL =
            "select order_id, total_amount, line_id from dwd_order_detail_outer order by 1";

    @Test
    void canalsNumberOfAnEnumStandsForItsLabel() {
        try (Pipeline pipeline =
                Pipeline.ofOrders("orders.format=canal", "orders.cdc.topic=cdc", "orders.payments.filter=status=1")) {
            assertThat(send(pipeline, "canal-enum.jsonl").rows("select payment_id, method from dwd_payment"))
                    .containsExactly("12 cash");
        }
    }

    @Test
    void thePaddingOfACharColumnCountsNeitherInAKeyNorInAFilter() {
        try (Pipeline pipeline = debezium("orders.filter=status=paid")) {
            assertThat(send(pipeline, "char-padded-key.jsonl").rows(DETAIL)).containsExactly("A1 null 1");
        }
        assertThat(trace("char-padded-key.jsonl").ok().out()).containsOnlyOnce("\"pair\"");
    }

    @Test
    void falseIsZeroInAFilter() {
        try (Pipeline pipeline = debezium("orders.filter=is_test=0")) {
            assertThat(send(pipeline, "bool-filter.jsonl").rows(DETAIL)).containsExactly("5 9 5", "7 null null");
        }
    }

    @Test
    void anInfiniteTimeIsAValue() {
        try (Pipeline pipeline =
                debezium("orders.columns.valid_to=timestamptz", "orders.columns.expires=timestamptz")) {
            assertThat(send(pipeline, "infinity.jsonl")
                            .rows("select total_amount, order_valid_to, order_expires from dwd_order_detail"))
                    .containsExactly("6 infinity infinity");
        }
        assertThat(trace("infinity.jsonl", "--set=orders.columns.valid_to=timestamptz")
                        .ok()
                        .out())
                .containsPattern("\"total_amount\":6.*\"order_valid_to\":\"infinity\"");
    }

    @Test
    void aZeroDateIsNull() {
        try (Pipeline pipeline = Pipeline.ofOrders(
                "orders.format=maxwell", "orders.cdc.topic=cdc", "orders.columns.shipped_at=timestamptz")) {
            assertThat(send(pipeline, "maxwell-zero-date.jsonl").rows("select order_id, shipped_at from ods_orders"))
                    .containsExactly("1 null");
        }
    }

    @Test
    void aDeleteOfWhichCompactionHasLeftOnlyTheTombstoneEndsItsRow() {
        try (Pipeline pipeline = debezium()) {
            assertThat(send(pipeline, "tombstone-only.keyed.txt", "--key-separator=|")
                            .rows("select order_time, line_id from dwd_order_detail_outer"))
                    .containsExactly("null 10");
        }
    }

    @Test
    void mongodbsDocumentsAreRefusedAsThat() {
        Cli trace = trace("mongo.jsonl");
        assertThat(trace.out() + trace.err()).containsOnlyOnce("MongoDB, whose documents Lowwater does not read");
    }

    @Test
    void aFlattenedRecordThatNamesItsStreamNeedsNoTable() {
        assertThat(Cli.run("trace", "orders", CASES + "flattened.jsonl", "--set=orders.format=debezium")
                        .ok()
                        .out())
                .containsSubsequence("order 9 at", "the end of order 9")
                .doesNotContain(wording("unset orders.cdc.topic"));
    }

    private static Pipeline debezium(String... more) {
        return Pipeline.ofOrders(
                        "orders.format=debezium",
                        "orders.cdc.topic=cdc",
                        "orders.primary-key=order_id",
                        "orders.lines.primary-key=line_id")
                .set(more);
    }

    /** Sends the file through the jobs, and checks that nothing is refused and that {@code verify} agrees. */
    private static Pipeline send(Pipeline pipeline, String file, String... flags) {
        pipeline.cli("init").ok();
        pipeline.start(Job.ORDERS, Job.RECONCILE)
                .cli(ArrayUtils.addAll(new String[] {"send", "orders", CASES + file}, flags))
                .ok();
        assertThat(pipeline.await().rows("select detail from dead_letters")).isEmpty();
        pipeline.cli("verify").verifiedRows();
        return pipeline;
    }

    private static Cli trace(String file, String... flags) {
        return Cli.run(ArrayUtils.addAll(
                new String[] {"trace", "orders", CASES + file, "--config=" + CASES + "dbz.yaml", "--json"}, flags));
    }
}
