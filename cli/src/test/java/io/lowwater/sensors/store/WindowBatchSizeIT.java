package io.lowwater.sensors.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Rows;
import io.lowwater.cli.testing.Stores;
import io.lowwater.config.SensorSettings;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.TaskWatermark;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.window.ReadingsToKeep;
import io.lowwater.sensors.window.SensorWindows;
import io.lowwater.sensors.window.WindowOperator;
import io.lowwater.sensors.window.WindowShare;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large batches take COPY, and fall back when rows exist. Small ones take the plain statements. */
class WindowBatchSizeIT {
    private static final TaskWatermark NO_WATERMARK = new TaskWatermark(0, 1, Times.NONE);
    private static final int SMALL = 150;
    private static final int LARGE = 1000;

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void windowsAndTheLedgerAreTheSameFromLargeBatchesWrittenTwice(long seed) {
        try (Pipeline plain = Pipeline.ofSensors();
                Pipeline fast = Pipeline.ofSensors()) {
            SensorSettings sensors = plain.settings().sensors();
            List<WindowOperator.Update> updates = new ArrayList<>();
            List<LateReading> late = new ArrayList<>();
            SensorWindows windows = new SensorWindows(
                    sensors,
                    one -> updates.add(new WindowOperator.Update(
                            new ReadingsToKeep[0],
                            new WindowShare[] {one},
                            NO_WATERMARK,
                            WindowOperator.Urgency.USUAL)),
                    late::add);
            Random random = new Random(seed);
            for (int offset = 0; offset < 8000; offset++) {
                long time = offset * 100L - random.nextInt(random.nextInt(3) == 0 ? 900_000 : 2000);
                int sensor = random.nextInt(100);
                // With the second seed, some sensors are spread over two partitions.
                Position position = new Position(1, sensor < 5 ? random.nextInt((int) seed) : 0, offset, offset % 3);
                windows.add(new Reading("é" + sensor, time, random.nextInt(99) / 4.0, position));
                windows.advance(time - 2000);
            }
            windows.writeAll();

            Stores.write(plain, new WindowStore(sensors), updates, SMALL);
            Stores.write(plain, new LateReadingStore(sensors), late, SMALL);
            for (int pass = 0; pass < 2; pass++) {
                Stores.write(fast, new WindowStore(sensors), updates, LARGE);
                Stores.write(fast, new LateReadingStore(sensors), late, LARGE);
                Rows.assertSame(fast, plain, "select to_jsonb(w) - 'updated_at' from sensor_windows w");
                Rows.assertSame(fast, plain, "select to_jsonb(l) - 'arrived_at' from late_readings l");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void everySensorWithAWindowIsNotedWhetherOrNotTheWriterKnowsTheOthers(long seed) {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            SensorSettings sensors = pipeline.settings().sensors();
            WindowStore store = new WindowStore(sensors);
            Random random = new Random(seed);
            int[] fleet = {300};
            long[] window = {0};
            for (int connections = 0; connections < 6; connections++) {
                Database.with(pipeline.settings().postgres(), connection -> {
                    Database.prepareForWriting(connection, pipeline.settings().postgres());
                    for (int batch = 0; batch < 4; batch++) {
                        fleet[0] += random.nextInt(2);
                        store.write(connection, newWindows(sensors, fleet[0], window[0]++));
                        connection.commit();
                        assertThat(pipeline.rows("table window_sensors")).hasSize(fleet[0]);
                    }
                    // A failover may take back a sensor that the writer knows. It also ends the connection.
                    store.write(connection, newWindows(sensors, ++fleet[0], window[0]++));
                    Sql.update(connection, "delete from window_sensors where sensor_id = ?", "s" + (fleet[0] - 1));
                    connection.commit();
                    return store;
                });
            }
            store.close();
        }
    }

    private static List<WindowOperator.Update> newWindows(SensorSettings sensors, int fleet, long window) {
        List<WindowShare> shares = new ArrayList<>();
        SensorWindows windows = new SensorWindows(sensors, shares::add, late -> {});
        for (int sensor = 0; sensor < fleet; sensor++) {
            windows.add(new Reading(
                    "s" + sensor, sensors.window().start(window), 4, new Position(1, 0, window * 1000 + sensor, 0)));
        }
        windows.writeAll();
        return List.of(new WindowOperator.Update(
                new ReadingsToKeep[0], shares.toArray(WindowShare[]::new), NO_WATERMARK, WindowOperator.Urgency.USUAL));
    }
}
