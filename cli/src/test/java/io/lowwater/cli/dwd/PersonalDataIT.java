package io.lowwater.cli.dwd;

import static io.lowwater.cli.testing.Wording.wording;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the topics carry of a row, and for how long. */
class PersonalDataIT {
    private static final String ORDER = "'order_id':1,'ts':1714521600,'email':'ann@example.org','note':'%s'";

    @Test
    void theTopicsCarryOnlyWhatKeepListsWhilePostgresStoresAll() {
        try (Pipeline pipeline = shop()) {
            change(pipeline, "orders", "insert", ORDER.formatted("first"));
            change(pipeline, "order_lines", "insert", "'order_id':1,'line_id':1,'ts':1714600000,'token':'t0ps3cret'");
            change(pipeline, "orders", "update", ORDER.formatted("second"));
            pipeline.awaitWatermark("lines", 1_714_590_000);
            change(
                    pipeline,
                    "orders",
                    "insert",
                    "'order_id':2,'ts':1714521600,'email':'ann@example.org','note':'second'");

            assertThat(pipeline.rows("select order_extra, line_extra from dwd_order_detail"))
                    .containsExactly(
                            "{\"note\": \"second\", \"email\": \"ann@example.org\"} {\"token\": \"t0ps3cret\"}");
            for (String topic :
                    List.of(details(pipeline), pipeline.settings().orders().lateTopic())) {
                assertThat(text(pipeline, topic)).contains("order_id").doesNotContain("ann@", "second", "t0ps3cret");
            }
            pipeline.cli("verify").verifiedRows();

            restart(pipeline, "orders.lines.keep=*");
            assertThat(pipeline.await().messages(details(pipeline)))
                    .filteredOn(message -> message[1] != null)
                    .last()
                    .satisfies(message ->
                            assertThat(message[1]).contains("t0ps3cret").doesNotContain("ann@"));
            assertThat(pipeline.cli("verify").ok().out()).doesNotContain(wording("is not compared until then"));

            // A field that is dropped later leaves the topic without a repair, and so also if Kafka has lost its
            // source.
            restart(pipeline, "orders.lines.drop=token");
            assertThat(pipeline.await().messages(details(pipeline)))
                    .filteredOn(message -> message[1] != null)
                    .last()
                    .satisfies(message ->
                            assertThat(message[1]).contains("line_extra").doesNotContain("t0ps3cret"));
        }
    }

    @Test
    void aRenamedColumnThatWasDroppedMakesStatusUnhealthyUntilItIsDroppedAgain() {
        try (Pipeline pipeline = shop("orders.drop=email")) {
            change(pipeline, "orders", "insert", ORDER.formatted("first"));
            pipeline.cli("status").ok();
            change(
                    pipeline,
                    "orders",
                    "insert",
                    "'order_id':2,'ts':1714521600,'mail':'bob@example.org','note':'second'");
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains("orders.drop names email", "mail")
                    .doesNotContain("bob@");

            restart(pipeline, "orders.drop=email,mail", "orders.optional=email");
            pipeline.await().cli("verify", "--repair", "--accept-loss").ok();
            assertThat(pipeline.rows("select order_extra from dwd_order_detail_outer order by order_id"))
                    .containsExactly("{\"note\": \"first\"}", "{\"note\": \"second\"}");
            pipeline.cli("status").ok();
        }
    }

    @Test
    void theHashesOfADroppedKeyFieldDifferBetweenPipelines() {
        List<String> stored = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            try (Pipeline pipeline = shop("orders.drop=email")) {
                String message = "{'table':'orders','type':'insert','data':{" + ORDER.formatted("first") + "}}";
                pipeline.send(
                        pipeline.settings().orders().cdcTopic(),
                        0,
                        "{\"pk.email\":\"ann@example.org\"}",
                        message.replace('\'', '"').getBytes(UTF_8));
                stored.addAll(
                        pipeline.await()
                                .rows(
                                        "select row_key from ods_orders_rows union all select record_key::text from ods_orders_rows"));
            }
        }
        assertThat(stored).hasSize(4).doesNotHaveDuplicates().noneMatch(key -> key.contains("ann@"));
    }

    /** It waits for the broker's cleaner, which looks for work every 15 s. */
    @Test
    @Tag("ci")
    void aValueThatTheSourceHasDeletedLeavesTopicsThatHaveFallenQuiet() {
        try (Pipeline pipeline = shop("orders.keep=email", "retention.topics=2s")) {
            change(pipeline, "order_lines", "insert", "'order_id':1,'line_id':1,'ts':1714521600");
            change(pipeline, "orders", "insert", ORDER.formatted("first"));
            change(pipeline, "orders", "update", ORDER.formatted("second"));
            assertThat(text(pipeline, details(pipeline))).contains("ann@").doesNotContain("first", "second");
            change(pipeline, "orders", "delete", ORDER.formatted("second"));

            // The reader fails if the records that it is about to read are deleted.
            Pipeline.eventually()
                    .ignoreException(OffsetOutOfRangeException.class)
                    .untilAsserted(() -> {
                        assertThat(pipeline.messages(
                                        pipeline.settings().orders().lateTopic()))
                                .isEmpty();
                        assertThat(text(pipeline, details(pipeline))).doesNotContain("ann@");
                    });
            pipeline.cli("verify").verifiedRows();
            pipeline.cli("status").ok();
        }
    }

    private static Pipeline shop(String... more) {
        return Pipeline.with(Stream.concat(
                                Stream.of(
                                        "sensors.enabled=false",
                                        "orders.payments.enabled=false",
                                        "orders.format=maxwell",
                                        "orders.cdc.topic=cdc"),
                                Stream.of(more))
                        .toArray(String[]::new))
                .start(Job.ORDERS, Job.RECONCILE);
    }

    private static void restart(Pipeline pipeline, String... settings) {
        pipeline.stop(Job.ORDERS);
        pipeline.stop(Job.RECONCILE);
        pipeline.set(settings).cli("init").ok();
        pipeline.start(Job.ORDERS, Job.RECONCILE);
    }

    private static void change(Pipeline pipeline, String table, String type, String columns) {
        pipeline.send(
                        pipeline.settings().orders().cdcTopic(),
                        "{'table':'%s','type':'%s','data':{%s}}".formatted(table, type, columns))
                .await();
    }

    private static String details(Pipeline pipeline) {
        return pipeline.settings().dwd().joins().get(0).topic();
    }

    private static String text(Pipeline pipeline, String topic) {
        return Arrays.deepToString(pipeline.messages(topic).toArray());
    }
}
