package io.lowwater.cli;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.Job.SENSORS;
import static io.lowwater.cli.testing.Pipeline.eventually;
import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.Job;
import io.lowwater.cli.testing.Orders;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Events after which rows would be lost or doubled, with nobody told. */
@Tag("ci")
class SilentLossIT {
    private static final String WINDOWS = "select min_temperature, readings from sensor_windows order by window_start";

    @Test
    void aBackupRestoredUnderRunningJobsIsCaughtUpWithoutAnOperator() {
        try (Pipeline pipeline = Pipeline.with("kafka.partitions=2", "orders.join-type=full", "sensors.window.slide=5s")
                .start(Job.values())) {
            Readings readings = new Readings(pipeline, 1);
            Orders orders = new Orders(pipeline, 1);
            readings.send(3000);
            orders.send(200);
            Runnable restore = backUp(pipeline.await());
            readings.send(6000);
            orders.send(400);
            pipeline.await();
            restore.run();
            readings.send(1000);
            orders.send(100);
            pipeline.await();
            readings.assertStored();
            orders.assertStored();
            pipeline.cli("verify").verifiedRows();
        }
    }

    @Test
    void savedStateThatIsAheadOfARestoredBackupReadsTheGapAgain(@TempDir Path folder) {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            Runnable restore = backUp(pipeline.readings("a,1,5").await());
            pipeline.readings("a,2,4", "a,1000,7", "a,1001,6").await().awaitWatermark("sensors", 998);
            Map<String, String> ahead = pipeline.stopWithSavepoint(SENSORS, folder);
            restore.run();
            pipeline.start(SENSORS, ahead);
            assertThat(pipeline.readings("a,1002,8").await().rows(WINDOWS)).containsExactly("4 2", "6 3");
            assertThat(pipeline.rows("select accepted from source_progress where generation = 1"))
                    .containsExactly("5");
        }
    }

    @Test
    void anUnmatchedRowThatTheDatabaseLostLeavesTheTopicOnceItHasAPartner() {
        try (Pipeline pipeline = Pipeline.ofOrders(
                        "orders.join-type=left", "orders.format=maxwell", "orders.cdc.topic=cdc")
                .start(ORDERS, RECONCILE)) {
            String topic = pipeline.topic(StreamDeclaration.ORDERS);
            String insert = "{'table':'%s','type':'insert','data':{'order_id':'%s','line_id':1,'ts':%d}}";
            Runnable restore = backUp(
                    pipeline.send(topic, insert.formatted("orders", "last0", 1)).await());
            pipeline.send(topic, insert.formatted("orders", "a", 100), insert.formatted("orders", "last1", 1000))
                    .await();
            JoinSettings join = pipeline.settings().dwd().join("lines");
            eventually().until(() -> pipeline.messages(join.topic()).stream()
                    .anyMatch(message -> message[0].contains("\"a\"")));
            pipeline.stop(ORDERS);
            restore.run();
            pipeline.send(topic, insert.formatted("order_lines", "a", 100))
                    .start(ORDERS)
                    .await();
            Orders.assertPublished(pipeline, join);
        }
    }

    @Test
    void aCopyOfTheTopicUnderANewIdCountsNothingTwice(@TempDir Path folder) throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.readings("a,1,5", "a,2,6").await();
            Map<String, String> saved = pipeline.stopWithSavepoint(SENSORS, folder);
            replace(pipeline, topic, "a,1,5");
            assertThat(pipeline.cli("init").exits(1).err())
                    .contains("would count twice", "--topic-start " + topic + "=same-offsets");
            assertThat(pipeline.cli("init", "--topic-start", topic + "=same-offsets")
                            .exits(1)
                            .err())
                    .contains("ends at 1, but is stored up to 2");
            pipeline.readings("a,2,6", "a,3,4")
                    .cli("init", "--topic-start", topic + "=same-offsets")
                    .ok();
            pipeline.start(SENSORS, saved);
            assertThat(pipeline.await().rows(WINDOWS)).containsExactly("4 3");
            pipeline.cli("verify").verifiedRows();

            pipeline.stop(SENSORS);
            replace(pipeline, topic, "a,3,4", "a,4,3");
            assertThat(pipeline.cli("init", "--topic-start", topic + "=0:9")
                            .exits(2)
                            .err())
                    .contains("none beyond");
            assertThat(pipeline.cli("init", "--topic-start", topic + "=0:1")
                            .ok()
                            .out())
                    .contains("is read from 0:1");
            assertThat(pipeline.start(SENSORS).await().rows(WINDOWS)).containsExactly("3 4");
        }
    }

    @Test
    void aMoveToAnEmptyClusterCountsNothingTwiceWhenTheCopyComesLater() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.readings("a,1,5", "a,2,6").await().stop(SENSORS);
            pipeline.stop(RECONCILE);
            for (String each : pipeline.settings().topics()) {
                pipeline.deleteTopic(each);
            }

            // The first run creates the topics, and the second finds them.
            for (int run = 0; run < 2; run++) {
                assertThat(pipeline.cli("init").exits(1).err())
                        .contains("would count twice", "--topic-start " + topic + "=WHERE");
            }
            pipeline.readings("a,1,5", "a,2,6", "a,3,4")
                    .cli("init", "--topic-start", topic + "=same-offsets")
                    .ok();
            assertThat(pipeline.start(SENSORS, RECONCILE).await().rows(WINDOWS)).containsExactly("4 3");
        }
    }

    @Test
    void anUpgradeFromABrokerWithoutTopicIdsChangesNothing() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            pipeline.readings("a,1,5").await().stop(SENSORS);
            pipeline.execute("update source_topics set topic_id = '" + Topics.Topic.UNKNOWN_ID + "'");
            assertThat(pipeline.readings("a,2,4").start(SENSORS).await().rows(WINDOWS))
                    .containsExactly("4 2");
            assertThat(pipeline.cli("init").ok().out()).doesNotContain(wording("re-created"));
            assertThat(pipeline.rows("select from source_topics where topic_id = ?", Topics.Topic.UNKNOWN_ID))
                    .isEmpty();
        }
    }

    @Test
    void deletedLateAndDwdTopicsAreUnhealthyUntilTheyAreRepaired() throws Exception {
        try (Pipeline pipeline = Pipeline.with().start(SENSORS, ORDERS)) {
            JoinSettings join = pipeline.settings().dwd().join("lines");
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':1}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':1,'ts':1}");
            pipeline.readings("a,1000,5")
                    .awaitWatermark("sensors", 997)
                    .readings("a,1,4")
                    .awaitRunningJobs()
                    .stop(ORDERS);
            pipeline.deleteTopic(join.topic());
            assertThat(pipeline.cli("status").exits(1).out()).contains(join.topic() + " has been deleted");
            pipeline.deleteTopic(pipeline.settings().sensors().lateTopic());
            assertThat(pipeline.cli("init").ok().out()).contains("are in no result", "it lacks the earlier rows");
            assertThat(pipeline.start(ORDERS, RECONCILE)
                            .await()
                            .cli("status")
                            .exits(1)
                            .out())
                    .contains("are in no result", "it lacks the earlier rows", "verify --repair");
            assertThat(pipeline.cli("verify", "--repair").ok().out()).contains("Repaired 2 of 2");
            assertThat(pipeline.rows(WINDOWS)).containsExactly("4 1", "5 1");
            Orders.assertPublished(pipeline, join);
            pipeline.cli("status").ok();
        }
    }

    @Test
    void aSchemaBelongsToOnePipelineWhichCanBeRenamed() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS)) {
            String name = pipeline.settings().name();
            pipeline.readings("a,1,5").await().set("name=humidity");
            assertThat(pipeline.cli("init").exits(1).err())
                    .contains("belongs to the pipeline " + name, "--rename-from " + name);
            assertThat(pipeline.cli("check").exits(1).out()).contains("belongs to the pipeline");
            assertThat(pipeline.cli("verify", "--repair").exits(1).err()).contains("belongs to the pipeline");
            assertThatThrownBy(() -> pipeline.start(RECONCILE)).hasMessageContaining("belongs to the pipeline");

            assertThat(pipeline.cli("init", "--rename-from", name).ok().out()).contains("Renamed");
            pipeline.awaitFailure("belongs to the pipeline humidity");
            pipeline.stop(SENSORS);
            assertThat(pipeline.start(SENSORS, RECONCILE)
                            .readings("a,2,4")
                            .await()
                            .rows(WINDOWS))
                    .containsExactly("4 2");
        }
    }

    @Test
    void aRunningReconcilerWritesNoWindowOfAnOldShape() {
        try (Pipeline pipeline = Pipeline.ofSensors().start(RECONCILE)) {
            pipeline.set("sensors.window.size=1min")
                    .start(SENSORS)
                    .readings("a,1000,5")
                    .awaitWatermark("sensors", 997)
                    .readings("a,20,4");
            pipeline.awaitFailure("sensors.window.size is 15s, but the stored rows were made with 1min");
            pipeline.stop(RECONCILE);
            assertThat(
                            pipeline.start(RECONCILE)
                                    .await()
                                    .rows(
                                            "select to_millis(window_start), to_millis(window_end) from sensor_windows order by 1"))
                    .containsExactly("0 60000", "960000 1020000");
        }
    }

    /** Replaces the topic by one with another id and these messages. */
    private static void replace(Pipeline pipeline, String topic, String... messages) throws Exception {
        pipeline.deleteTopic(topic);
        try (Topics topics = new Topics(pipeline.settings().kafka())) {
            topics.create(topic, Map.of("message.timestamp.type", "LogAppendTime"));
        }
        pipeline.send(topic, messages);
    }

    /** Copies every table, and returns what puts the copies back, as restoring a dump of the data does. */
    private static Runnable backUp(Pipeline pipeline) {
        String copy = pipeline.settings().name() + "_backup";
        List<String> tables = pipeline.rows("""
select relname from pg_class where relnamespace = current_schema()::regnamespace and relkind in ('r', 'p') and not relispartition
order by relname <> 'source_topics', relname <> 'window_sensors'\
""");
        pipeline.execute("begin isolation level repeatable read; create schema " + copy + ";"
                + tables.stream()
                        .map(table -> "create table %s.%2$s as table %2$s;".formatted(copy, table))
                        .collect(Collectors.joining())
                + "commit");
        return () -> pipeline.execute("begin; select pg_advisory_xact_lock('pipeline'::regclass::oid::bigint);"
                + "alter table alert_history disable trigger refuse_truncation; truncate "
                + String.join(", ", tables) + "; alter table alert_history enable trigger refuse_truncation;"
                + tables.stream()
                        .map(table -> "insert into %2$s overriding system value table %s.%2$s;".formatted(copy, table))
                        .collect(Collectors.joining())
                + "commit");
    }

    @Test
    void aStartThatWasGivenForATopicCanBeCorrectedUntilItIsRead() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(SENSORS, RECONCILE)) {
            String topic = pipeline.settings().sensors().topic();
            pipeline.readings("a,1,5").await().stop(SENSORS);
            replace(pipeline, topic);
            assertThat(pipeline.cli("init").ok().out()).contains("all its records count as new");
            pipeline.readings("a,1,5", "a,2,4")
                    .cli("init", "--topic-start", topic + "=0:2")
                    .ok();
            pipeline.cli("init", "--topic-start", topic + "=same-offsets").ok();
            assertThat(pipeline.start(SENSORS).await().rows(WINDOWS)).containsExactly("4 2");
            assertThat(pipeline.cli("init", "--topic-start", topic + "=earliest")
                            .ok()
                            .out())
                    .contains("changes nothing");
        }
    }

    @Test
    void aDwdTopicThatWasNotCopiedStaysIncompleteWhileItsOrdersAreStillChanging() throws Exception {
        try (Pipeline pipeline = Pipeline.ofOrders().start(ORDERS, RECONCILE)) {
            JoinSettings join = pipeline.settings().dwd().join("lines");
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':1}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':1,'ts':1}")
                    .await()
                    .stop(ORDERS);
            replace(pipeline, join.topic());
            assertThat(pipeline.cli("init", "--topic-start", join.topic() + "=same-offsets")
                            .ok()
                            .out())
                    .contains("it lacks the earlier rows", "set its cleanup.policy to compact");
            pipeline.start(ORDERS);
            try (Connection blocker = Database.connect(pipeline.settings().postgres())) {
                blocker.setAutoCommit(false);
                Sql.update(blocker, "lock table dwd_order_detail_keys in share mode");
                pipeline.send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':1,'line_id':2,'ts':1}");
                assertThat(pipeline.cli("verify", "--repair").exits(1).out()).contains("are still changing");
            }
            assertThat(pipeline.await().cli("status").exits(1).out()).contains("it lacks the earlier rows");
            pipeline.cli("verify", "--repair").ok();
            Orders.assertPublished(pipeline, join);
            pipeline.cli("status").ok();
        }
    }
}
