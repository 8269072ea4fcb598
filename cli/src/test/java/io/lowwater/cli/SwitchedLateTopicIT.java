package io.lowwater.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.kafka.Topics;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A late reading waits on the late topic when the settings come to name another one, which exists already. */
class SwitchedLateTopicIT {
    @Test
    void initWarnsOfATopicThatSomeoneElseHasCreated() {
        try (Pipeline pipeline = Pipeline.ofSensors();
                Topics topics = new Topics(pipeline.settings().kafka())) {
            leaveALateReadingWaiting(pipeline);
            String other = pipeline.settings().sensors().lateTopic() + "-other";
            topics.create(other, Map.of());

            pipeline.set("sensors.late-topic=" + other);

            assertThat(pipeline.cli("init").ok().out()).contains(other + " has replaced another topic");
            assertUnhealthyUntilRepaired(pipeline);
        }
    }

    @Test
    void goingBackToAnEarlierTopicIsNoticedWithoutInit() {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            String first = pipeline.settings().sensors().lateTopic();
            pipeline.set("sensors.late-topic=" + first + "-other").cli("init").ok();
            leaveALateReadingWaiting(pipeline);

            pipeline.set("sensors.late-topic=" + first);

            assertUnhealthyUntilRepaired(pipeline);
        }
    }

    private static void leaveALateReadingWaiting(Pipeline pipeline) {
        pipeline.start(Job.SENSORS)
                .readings("a,1000,5")
                .awaitStored(Job.SENSORS)
                .awaitWatermark("sensors", 990)
                .readings("a,1,3")
                .awaitStored(Job.SENSORS)
                .stop(Job.SENSORS);
        assertThat(pipeline.messages(pipeline.settings().sensors().lateTopic())).hasSize(1);
    }

    private static void assertUnhealthyUntilRepaired(Pipeline pipeline) {
        pipeline.start(Job.SENSORS, Job.RECONCILE).await();
        assertThat(pipeline.cli("status").exits(1).out()).contains("has replaced another topic", "verify --repair");

        pipeline.cli("verify", "--repair").ok();

        assertThat(pipeline.rows("select min(min_temperature) from sensor_windows"))
                .containsExactly("3");
        Pipeline.eventually().untilAsserted(() -> pipeline.cli("status").ok());
    }
}
