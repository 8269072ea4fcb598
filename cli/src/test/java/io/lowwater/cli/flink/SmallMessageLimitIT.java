package io.lowwater.cli.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.TopicConfigs;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every producer gets through to a topic with a small {@code max.message.bytes}. The Flink 1.20 build's Kafka client needs help with that. */
@Tag("ci")
class SmallMessageLimitIT {
    private static final int RECORDS = 1500;

    @TempDir
    private Path folder;

    @Test
    void everyProducerFitsItsBatchesToALimitThatIsLoweredWhileTheJobsRun() throws Exception {
        try (Pipeline pipeline = Pipeline.with(
                "sensors.result-topic=windows",
                "kafka.properties.request.timeout.ms=4000",
                "kafka.properties.delivery.timeout.ms=5000")) {
            pipeline.start(Job.values()).readings("first,1714608000,1");
            pipeline.send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':'o','ts':1714608000}");
            pipeline.send(
                    pipeline.topic(StreamDeclaration.LINES), "{'order_id':'o','line_id':'first','ts':1714608000}");
            // Each of the jobs' producers has now been made, with the batch size for the broker's default limit.
            pipeline.await();

            for (String topic : pipeline.settings().topics()) {
                TopicConfigs.set(pipeline, topic, "max.message.bytes", 4000);
            }
            send(pipeline, "readings", "{'sensor_id':'s%d','ts':1714521600,'temperature':2}"::formatted);
            send(pipeline, "lines", "{'order_id':'o','line_id':'%d','ts':1714608000}"::formatted);
            pipeline.await();

            assertThat(keysIn(pipeline, pipeline.settings().sensors().lateTopic()))
                    .isEqualTo(RECORDS);
            assertThat(keysIn(pipeline, pipeline.settings().derived().resultTopic()))
                    .isEqualTo(RECORDS + 1);
            assertThat(keysIn(pipeline, pipeline.settings().dwd().joins().get(0).topic()))
                    .isEqualTo(RECORDS + 1);
        }
    }

    private void send(Pipeline pipeline, String kind, IntFunction<String> message) throws Exception {
        String lines = IntStream.range(0, RECORDS).mapToObj(message).collect(Collectors.joining("\n"));
        Path file = Files.writeString(folder.resolve(kind + ".jsonl"), lines.replace('\'', '"'));
        pipeline.cli("send", kind, file.toString()).ok();
    }

    private static long keysIn(Pipeline pipeline, String topic) {
        return pipeline.messages(topic).stream()
                .map(message -> message[0])
                .distinct()
                .count();
    }
}
