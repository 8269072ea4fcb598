package io.lowwater.sensors.kept;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.core.Position;
import io.lowwater.postgres.Database;
import io.lowwater.sensors.reading.Reading;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeptReadingsIT {
    private static final String CHUNK_SIZES = "select cardinality(numbers) from reading_chunks order by last_at";

    @Test
    void aFewReadingsJoinTheSmallChunkBeforeThemAndManyGetTheirOwn() {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            add(pipeline, 0, 5);
            add(pipeline, 5, 10);
            assertThat(pipeline.rows(CHUNK_SIZES)).containsExactly("10");

            add(pipeline, 10, 40);
            assertThat(pipeline.rows(CHUNK_SIZES)).containsExactly("10", "30");

            assertThat(add(pipeline, 0, 45)).as("the new readings of a replay").isEqualTo(5);
            assertThat(pipeline.rows(CHUNK_SIZES)).containsExactly("45");
        }
    }

    @Test
    void onlySoManySmallChunksAreWrittenAgainAtOnce() {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            add(pipeline, 0, 50);
            pipeline.execute("""
                    insert into reading_chunks (sensor_id, first_at, last_at, last_offset, measures, millis, numbers, positions)
                    select sensor_id, first_at, last_at, last_offset, measures, millis, numbers, positions from reading_chunks, generate_series(2, 4100)""");

            assertThat(add(pipeline, 49, 51)).isEqualTo(1);

            assertThat(
                            pipeline.rows(
                                    "select sum(cardinality(numbers)), count(*) filter (where cardinality(numbers) = 50) from reading_chunks"))
                    .containsExactly("205001 500");
        }
    }

    /** Adds a reading for each second in the range, and returns how many were new. */
    private static int add(Pipeline pipeline, int from, int to) {
        List<KeptReading> readings = IntStream.range(from, to)
                .mapToObj(second ->
                        new KeptReading(new Reading("a", 1000L * second, 4, new Position(1, 0, second, 0)), false))
                .toList();
        return Database.with(pipeline.settings().postgres(), connection -> new KeptReadings(connection)
                .add(KeptReading.bySensor(readings), false).stream()
                        .mapToInt(run -> run.stored().size())
                        .sum());
    }
}
