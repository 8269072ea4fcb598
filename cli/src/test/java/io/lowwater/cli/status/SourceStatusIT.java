package io.lowwater.cli.status;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.PostgresSettings;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

/** What {@code status} says of a source database, of its columns and of its connector. */
class SourceStatusIT {
    private static final String CHANGE =
            "{'op':'c','source':{'db':'shop','schema':'public','table':'sales','ts_ms':1714560000000},'after':{%s}}";

    @Test
    void aRenamedColumnIsNamedAndAListOfFieldsMakesOldAndNewRowsRight() {
        try (Pipeline pipeline = sales("streams.sales.columns.amount=numeric").start(Job.ORDERS)) {
            String topic = pipeline.settings().dwd().stream("sales").topic();
            pipeline.send(topic, CHANGE.formatted("'id':1,'amount':5,'note':'a'"))
                    .await();
            assertThat(pipeline.cli("status").ok().out()).contains("This has seen only Kafka");

            pipeline.send(topic, CHANGE.formatted("'id':2,'amount_net':7,'note':'b','zone':1"))
                    .await();
            assertThat(pipeline.cli("status").exits(1).out())
                    .contains(
                            "no longer have the field amount",
                            "set streams.sales.column-fields.amount to [amount, amount_net]");

            pipeline.stop(Job.ORDERS);
            pipeline.set("streams.sales.column-fields.amount=amount,amount_net")
                    .cli("init")
                    .ok();
            pipeline.start(Job.ORDERS).await();
            assertThat(pipeline.rows("select id, amount from ods_sales order by 1"))
                    .containsExactly("1 5", "2 7");
            pipeline.cli("status").ok();
        }
    }

    @Test
    void aConnectorThatHasMissedItsHeartbeatsHasStopped() {
        try (Pipeline pipeline =
                        sales("streams.sales.topic=beating.public.sales").start(Job.ORDERS);
                Topics topics = new Topics(pipeline.settings().kafka());
                Producer<String, String> connector = new KafkaProducer<>(
                        pipeline.settings().kafka().producer(), new StringSerializer(), new StringSerializer())) {
            String heartbeats = "__debezium-heartbeat.beating";
            topics.create(heartbeats, Map.of());
            LongConsumer beat = secondsAgo -> {
                connector.send(new ProducerRecord<>(
                        heartbeats, 0, System.currentTimeMillis() - 1000 * secondsAgo, null, "{}"));
                connector.flush();
            };
            LongStream.of(3800, 3700, 3600).forEach(beat);
            assertThat(pipeline.await().cli("status").exits(1).out()).contains("The connector has stopped");

            beat.accept(0);
            assertThat(pipeline.cli("status").ok().out()).contains("The connector's last heartbeat is");
        }
    }

    @Test
    void aSourceThatIsAwayIsReportedAndStopsNothingElse() {
        try (Pipeline pipeline = sales(
                        "source.url=jdbc:postgresql://127.0.0.1:" + Ports.any() + "/shop",
                        "source.user=cdc",
                        "source.password=hunter2")
                .start(Job.ORDERS)) {
            assertThat(pipeline.cli("status").exits(1).out()).contains("The reconciler does not audit the source");
            pipeline.start(Job.RECONCILE);
            Pipeline.eventually()
                    .untilAsserted(() -> assertThat(pipeline.cli("status").out())
                            .contains("The audit cannot compare the rows with the source: cannot reach")
                            .doesNotContain("hunter2"));
            pipeline.send(pipeline.settings().dwd().stream("sales").topic(), CHANGE.formatted("'id':1"))
                    .await();
            assertThat(pipeline.rows("select id from ods_sales")).containsExactly("1");
        }
    }

    @Test
    void aNewSnapshotIsUnhealthyUntilTheAuditHasFoundTheDeleteThatItLacks() throws SQLException {
        try (Pipeline pipeline = sales("source.grace=40ms").start(Job.ORDERS)) {
            pipeline.execute("create database snapshot_shop");
            PostgresSettings server = pipeline.settings().postgres();
            String address = server.address().replaceFirst("[^/]*$", "snapshot_shop");
            pipeline.set(
                            "source.url=" + address,
                            "source.user=" + server.user(),
                            "source.password=" + server.password().reveal())
                    .cli("init")
                    .ok();
            String topic = pipeline.settings().dwd().stream("sales").topic();
            String snapshotRow = CHANGE.replace("'c'", "'r'").replace("'shop'", "'snapshot_shop'");
            try (Connection shop = DriverManager.getConnection(
                    address, server.user(), server.password().reveal())) {
                Sql.update(shop, "create table sales (id int primary key); insert into sales values (1), (2)");
                pipeline.send(topic, snapshotRow.formatted("'id':1"), snapshotRow.formatted("'id':2"))
                        .await();
                pipeline.cli("verify", "--source").ok();
                assertThat(pipeline.cli("status").out())
                        .contains("last found equal")
                        .doesNotContain(wording("has sent a snapshot"));

                Sql.update(shop, "delete from sales where id = 2");
            }
            pipeline.send(topic, snapshotRow.formatted("'id':1")).await();
            assertThat(pipeline.cli("status").exits(1).out()).contains("has sent a snapshot");
            pipeline.start(Job.RECONCILE);
            Pipeline.eventually()
                    .untilAsserted(
                            () -> assertThat(pipeline.cli("status").out()).contains("id 2 is surplus"));
            pipeline.cli("verify", "--source", "--repair").ok();
            pipeline.cli("status").ok();

            // The reconciler has made its first attempt, and the next regular one is an hour away.
            String compared = "select compared_at from source_audits";
            List<String> before = pipeline.rows(compared);
            pipeline.send(topic, snapshotRow.formatted("'id':1")).await();
            Pipeline.eventually()
                    .untilAsserted(() -> assertThat(pipeline.rows(compared)).isNotEqualTo(before));
            pipeline.cli("status").ok();
        }
    }

    private static Pipeline sales(String... settings) {
        return Pipeline.ofOrders(
                ArrayUtils.addAll(settings, "orders.enabled=false", "orders.format=debezium", "streams.sales.id=id"));
    }
}
