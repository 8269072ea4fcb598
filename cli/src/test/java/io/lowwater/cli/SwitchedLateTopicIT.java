package io.lowwater.cli;

import static io.lowwater.config.StreamDeclaration.LINES;
import static io.lowwater.config.StreamDeclaration.ORDERS;
import static io.lowwater.config.StreamDeclaration.PAYMENTS;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.kafka.Topics;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A late record waits on the late topic when the settings come to name another one, which exists already. */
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

    @Test
    void aRepairIsNotEnoughWhileTheSensorsJobHasTheEarlierTopic() {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            String first = pipeline.settings().sensors().lateTopic();
            pipeline.set("sensors.late-topic=" + first + "-other").cli("init").ok();
            leaveALateReadingWaiting(pipeline);
            pipeline.start(Job.SENSORS);

            pipeline.set("sensors.late-topic=" + first).start(Job.RECONCILE).await();

            assertThat(pipeline.cli("verify", "--repair").exits(1).out())
                    .contains("The sensors job was last submitted with the late topic " + first + "-other");
            pipeline.cli("status").exits(1);
            pipeline.stop(Job.SENSORS);
            pipeline.stop(Job.RECONCILE);
            assertUnhealthyUntilRepaired(pipeline);
        }
    }

    @Test
    void aLateOrderIsPairedAfterTheRepair() {
        try (Pipeline pipeline = Pipeline.ofOrders().start(Job.ORDERS);
                Topics topics = new Topics(pipeline.settings().kafka())) {
            pipeline.send(pipeline.topic(ORDERS), "{'order_id':1,'ts':1000}")
                    .send(pipeline.topic(LINES), "{'order_id':1,'line_id':1,'ts':1000}")
                    .send(pipeline.topic(PAYMENTS), "{'order_id':'late','payment_id':1,'ts':1000}")
                    .awaitWatermark("payments", 990)
                    .send(pipeline.topic(ORDERS), "{'order_id':'late','ts':900}")
                    .awaitStored(Job.ORDERS)
                    .stop(Job.ORDERS);
            String other = pipeline.settings().orders().lateTopic() + "-other";
            topics.create(other, Map.of());

            pipeline.set("orders.late-topic=" + other);

            assertThat(pipeline.cli("init").ok().out()).contains(other + " has replaced another topic");
            pipeline.start(Job.ORDERS, Job.RECONCILE).await();
            pipeline.cli("status").exits(1);
            pipeline.cli("verify", "--repair").ok();
            assertThat(pipeline.newestValues(
                                    pipeline.settings().dwd().join("payments").topic())
                            .values())
                    .singleElement()
                    .asString()
                    .contains("\"late\"");
        }
    }

    private static void leaveALateReadingWaiting(Pipeline pipeline) {
        LateTopicsIT.sendLateReading(pipeline);
        pipeline.stop(Job.SENSORS);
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
