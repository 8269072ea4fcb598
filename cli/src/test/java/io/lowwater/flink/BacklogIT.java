package io.lowwater.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Readings;
import io.lowwater.cli.testing.Services;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.progress.JobStart;
import io.lowwater.sensors.decode.PackedReadings;
import io.lowwater.sensors.decode.ReadingDecoder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A backlog is checkpointed seldom and written in large batches. */
@Tag("ci")
class BacklogIT {
    /** What Flink has been told about the source, in order. */
    private static final List<Boolean> TOLD = new CopyOnWriteArrayList<>();

    @Test
    void flinkIsToldWhenABacklogBeginsAndEndsAndItsResultsAreExact() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors(
                "sensors.duplicates=drop",
                "kafka.properties.max.partition.fetch.bytes=100000",
                "sensors.alerts.warm.above=28")) {
            Readings readings = new Readings(pipeline, 1);
            readings.send(2 * (int) BacklogReporter.LEAST_RECORDS);
            pipeline.flush();

            JobID probe = submitProbe(pipeline.settings());
            try {
                Pipeline.eventually().untilAsserted(() -> assertThat(TOLD)
                        .containsSubsequence(true, false)
                        .endsWith(false));
            } finally {
                Services.flink().cluster().cancelJob(probe).join();
                Services.flink().cluster().requestJobResult(probe).join();
            }

            StreamExecutionEnvironment env = new StreamExecutionEnvironment();
            Job.SENSORS.define(env, pipeline.settings());
            assertThat(env.getConfiguration().get(CheckpointingOptions.CHECKPOINTING_INTERVAL_DURING_BACKLOG))
                    .as("for a pipeline that keeps readings, and checkpoints once a second")
                    .hasSeconds(36);
            assertThat(Settings.of(Map.of()).checkpointIntervalInBacklog()).hasMinutes(1);
            assertThat(Settings.of(Map.of("sensors.keep-readings", "true")).checkpointIntervalInBacklog())
                    .hasMinutes(3);

            pipeline.start(Job.SENSORS, Job.RECONCILE).await();
            readings.assertStored();
            pipeline.cli("verify").verifiedRows();
        }
    }

    /** Reads the topic in small fetches. It never checkpoints, and so stores no progress. */
    private static JobID submitProbe(Settings settings) {
        String topic = settings.sensors().topic();
        JobStart start = Database.with(
                settings.postgres(),
                connection ->
                        JobStart.prepare(connection, settings, settings.name() + "-probe", List.of(topic), List.of()));
        StreamExecutionEnvironment env =
                new StreamExecutionEnvironment(Configuration.fromMap(Map.of("parallelism.default", "1")));
        KafkaInput<PackedReadings> input = new KafkaInput<>(
                "readings",
                topic,
                TypeInformation.of(PackedReadings.class),
                () -> new PackedReadings.Packer(new ReadingDecoder(settings)),
                KafkaInput.Pacing.FREE);
        ChainedOperator.through(input.readWithoutWatermarks(env, start), "probe", new Probe())
                .sinkTo(new DiscardingSink<>());
        return Services.flink()
                .cluster()
                .submitJob(env.getStreamGraph().getJobGraph())
                .join()
                .getJobID();
    }

    private static final class Probe extends ChainedOperator<PackedReadings, Boolean> {
        private static final long serialVersionUID = 1;

        Probe() {
            super(Types.BOOLEAN);
        }

        @Override
        protected void process(PackedReadings readings) {}

        @Override
        public void processRecordAttributes(RecordAttributes attributes) {
            TOLD.add(attributes.isBacklog());
        }
    }
}
