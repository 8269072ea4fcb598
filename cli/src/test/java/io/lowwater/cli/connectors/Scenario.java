package io.lowwater.cli.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The steps that the connector tests share. Each ends by comparing the stored rows with the join in the source. */
final class Scenario {
    private static final long SEED = Long.getLong("shop.seed", 1);

    private final Pipeline pipeline;
    private final ShopDatabase shop;
    private final Connector connector;
    private final Workload workload;
    private int marks;

    /** Something that happens in the shop. */
    interface Step {
        void run() throws Exception;
    }

    Scenario(Pipeline pipeline, ShopDatabase shop, Connector connector) {
        this.pipeline = pipeline;
        this.shop = shop;
        this.connector = connector;
        workload = new Workload(shop, SEED);
    }

    /** A running pipeline with the example's settings, whose DWD topics carry all rows and fields. Only the lines have bounds. */
    static Pipeline pipeline(String example, String... more) throws IOException {
        Pipeline pipeline = Pipeline.ofOrders(Stream.of(
                        Examples.settings(example),
                        Stream.of("orders.join-type=full", Pipeline.FEW_CHECKPOINTS, "time-zone=" + ShopDatabase.ZONE),
                        Stream.of("orders.keep=*", "orders.lines.keep=*", "orders.payments.keep=*"),
                        Stream.of("orders.lines.lower=-5s", "orders.lines.upper=5s"),
                        Stream.of(more))
                .flatMap(settings -> settings)
                .toArray(String[]::new));
        pipeline.start(Job.ORDERS, Map.of("parallelism.default", "2"));
        return pipeline.start(Job.RECONCILE);
    }

    void snapshot() throws Exception {
        workload.sell(150);
        connector.startWithSnapshot();
        assertInStep();
    }

    void change() throws Exception {
        workload.change(400);
        assertInStep();
    }

    /** Kills the connector after changes and the given step, all of which it then sends a second time. */
    void killAndReplay(Step replayed) throws Exception {
        connector.savePosition();
        change();
        String user = lastMark();
        long sentOnce = messagesAbout(user);
        replayed.run();
        workload.change(100);
        connector.kill();
        workload.change(100);
        connector.resume();
        assertInStep();
        assertThat(messagesAbout(user)).as("messages after the replay").isGreaterThanOrEqualTo(2 * sentOnce);
    }

    void truncate() throws Exception {
        workload.truncatePayments();
        assertInStep();
    }

    /** Truncates where the connector does not report it, and mends that from the source. */
    void truncateUnreported() throws Exception {
        workload.truncatePayments();
        catchUp();
        assertThat(verifySource("--repair").exits(1).out())
                .contains("Nothing is mended", "ods_payments", "--accept-loss");
        repair("--accept-loss");
    }

    /** Changes the shop while no connector follows it, and recovers as docs/change-data.md says. */
    void outage() throws Exception {
        connector.losePosition();
        workload.change(200);
        connector.startWithSnapshot();
        catchUp();
        repair("--accept-loss");
    }

    /** Ends every join interval, so that the unmatched rows are published, and checks the topics and {@code verify}. */
    void finish() throws Exception {
        workload.skipADay();
        assertInStep();
        for (ShopJoin join : ShopJoin.values()) {
            Pipeline.eventually().untilAsserted(() -> join.assertPublished(pipeline, shop));
        }
        pipeline.cli("verify").verifiedRows();
        assertThat(verifySource().ok().out()).contains("checked equal the source, in every stored column");
    }

    private void repair(String option) throws Exception {
        assertThat(verifySource("--repair", option).ok().out()).containsPattern("Repaired (\\d+) of \\1 differences");
        assertInStep();
    }

    /** The connector has caught up, so no change is in flight. */
    private Cli verifySource(String... options) {
        return pipeline.cli(
                Stream.concat(Stream.of("verify", "--source", shop.readerUrl(), "--grace=200ms"), Stream.of(options))
                        .toArray(String[]::new));
    }

    private void assertInStep() throws Exception {
        catchUp();
        assertThat(pipeline.rows("select reason, detail from dead_letters limit 5"))
                .isEmpty();
        for (ShopJoin join : ShopJoin.values()) {
            join.assertStored(pipeline, shop);
        }
    }

    /** Waits until every change so far has gone through the connector and the jobs. */
    private void catchUp() throws Exception {
        marks++;
        workload.mark(lastMark());
        String arrived = """
                select from dwd_order_detail_outer where user_id = ? having count(*) >= ?""";
        Pipeline.eventually().until(() -> {
            connector.checkAlive();
            return !pipeline.rows(arrived, lastMark(), Workload.MARKED_ORDERS).isEmpty();
        });
        pipeline.await();
    }

    private String lastMark() {
        return "mark-" + marks;
    }

    /** Counts the messages in the orders' topic that name the user. */
    private long messagesAbout(String user) {
        Pattern named = Pattern.compile(user + "(?!\\d)");
        List<byte[]> values = new ArrayList<>();
        try (Topics topics = new Topics(pipeline.settings().kafka());
                TopicReader reader = new TopicReader(pipeline.settings().kafka())) {
            reader.ends(topics.require(pipeline.topic(StreamDeclaration.ORDERS)).partitions())
                    .forEach((partition, end) -> reader.read(partition, 0, end, record -> values.add(record.value())));
        }
        return values.stream()
                .filter(value ->
                        value != null && named.matcher(new String(value, UTF_8)).find())
                .count();
    }
}
