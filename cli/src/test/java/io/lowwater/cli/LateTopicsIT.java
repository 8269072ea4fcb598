package io.lowwater.cli;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.kafka.Topics;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** A late record stays in Kafka until it is stored, and for {@code retention.topics} after that. */
class LateTopicsIT {
    @Test
    void initSwitchesOffKafkasRetentionUnlessTheTopicHasItsOwn() throws Exception {
        try (Pipeline pipeline = Pipeline.with();
                Topics topics = new Topics(pipeline.settings().kafka());
                Admin admin = pipeline.admin()) {
            String late = pipeline.settings().sensors().lateTopic();
            assertThat(topics.options(late).get("retention.ms").source())
                    .isEqualTo(ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG);
            assertThat(topics.options(late).get("retention.ms").value()).isEqualTo("-1");

            // A topic of an earlier release has the broker's default.
            alter(admin, late, new AlterConfigOp(new ConfigEntry("retention.ms", null), AlterConfigOp.OpType.DELETE));
            Pipeline.eventually()
                    .until(() -> topics.options(late).get("retention.ms").source()
                            != ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG);
            assertThat(pipeline.cli("init").ok().out()).doesNotContain(wording("Warning: "));
            Pipeline.eventually()
                    .until(() -> topics.options(late).get("retention.ms").source()
                            == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG);

            topics.setOption(late, "retention.ms", "60000");
            Pipeline.eventually()
                    .untilAsserted(() -> assertThat(pipeline.cli("init").ok().out())
                            .contains("Kafka may delete records from " + late, "set its retention.ms to -1"));
        }
    }

    @Test
    void aSharedLateTopicKeepsWhatTheOtherPipelineHasNotStored() {
        try (Pipeline first = Pipeline.with("orders.enabled=false", "retention.topics=1s");
                Pipeline second = Pipeline.with(
                        "orders.enabled=false",
                        "sensors.late-topic=" + first.settings().sensors().lateTopic())) {
            String late = first.settings().sensors().lateTopic();
            sendLateReading(first);
            sendLateReading(second);
            first.start(Job.RECONCILE).await();

            Pipeline.eventually()
                    .untilAsserted(() -> assertThat(first.cli("status").out())
                            .contains("Unhealthy: Old messages stay on " + late, "another pipeline"));
            assertThat(first.messages(late)).hasSize(2);

            second.start(Job.RECONCILE).await();
            assertThat(second.rows("select temperature from late_readings")).containsExactly("3");
            Pipeline.eventually()
                    .ignoreException(OffsetOutOfRangeException.class)
                    .until(() -> first.messages(late).isEmpty());
            Pipeline.eventually().untilAsserted(() -> first.cli("status").ok());
        }
    }

    /** The broker refuses a maximum lag below the minimum one, and a deletion from a topic that is only compacted. */
    @Test
    void whatTheClusterRefusesStopsNeitherInitNorTheReconciler() {
        try (Pipeline pipeline = Pipeline.with("orders.payments.enabled=false");
                Topics topics = new Topics(pipeline.settings().kafka())) {
            String dwd = pipeline.settings().dwd().joins().get(0).topic();
            String late = pipeline.settings().sensors().lateTopic();
            topics.setOption(dwd, "min.compaction.lag.ms", "60000");
            topics.setOption(late, "cleanup.policy", "compact");

            assertThat(pipeline.set("retention.topics=1s").cli("init").ok().out())
                    .contains("replaced rows stay on " + dwd, "max.compaction.lag.ms to 1000");

            sendLateReading(pipeline);
            assertThat(pipeline.start(Job.RECONCILE).await().rows("select temperature from late_readings"))
                    .containsExactly("3");
            Pipeline.eventually()
                    .untilAsserted(() -> assertThat(pipeline.cli("status").out())
                            .contains("Unhealthy: Old messages stay on " + late));
            topics.setOption(late, "cleanup.policy", "delete");
            Pipeline.eventually().untilAsserted(() -> pipeline.cli("status").ok());
        }
    }

    /** Starts the sensors job, and has it send one reading of 3 degrees to the late topic. */
    static void sendLateReading(Pipeline pipeline) {
        pipeline.start(Job.SENSORS)
                .readings("a,1000,5")
                .awaitStored(Job.SENSORS)
                .awaitWatermark("sensors", 990)
                .readings("a,1,3")
                .awaitStored(Job.SENSORS);
    }

    private static void alter(Admin admin, String topic, AlterConfigOp change) throws Exception {
        admin.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), List.of(change)))
                .all()
                .get();
    }
}
