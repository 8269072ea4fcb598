package io.lowwater.sensors.store;

import io.lowwater.flink.HeapShare;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.window.WindowShare;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The sensors that a writer has copied windows of, and that {@code window_sensors} therefore has. It holds them for one connection, since a writer
 * replaces that after any transaction that fails, and after PostgreSQL has lost commits.
 */
final class KnownSensors implements AutoCloseable {
    /** About the memory of an entry, without the characters of its id. */
    private static final int ENTRY_BYTES = 90;

    private final HeapShare heap = HeapShare.ofKnownSensors();
    private final Set<String> ids = new HashSet<>();
    private long bytes;
    private @Nullable Connection learnedOn;

    /** If all the windows' sensors are known, the trigger does not note sensors for the rest of this transaction. */
    void skipTriggerIfKnown(Connection connection, List<WindowShare> windows) throws SQLException {
        if (connection.equals(learnedOn)
                && windows.stream().allMatch(window -> ids.contains(window.id().sensorId()))) {
            Sql.update(connection, "set local lowwater.sensors_are_known = 'on'");
        }
    }

    /** Remembers the sensors of windows that have just been copied. It starts anew on another connection, or once its share of the heap is full. */
    void learn(Connection connection, List<WindowShare> windows) {
        if (!connection.equals(learnedOn) || bytes > heap.bytes()) {
            ids.clear();
            bytes = 0;
            learnedOn = connection;
        }
        for (WindowShare window : windows) {
            String id = window.id().sensorId();
            if (ids.add(id)) {
                bytes += ENTRY_BYTES + 2L * id.length();
            }
        }
    }

    @Override
    public void close() {
        heap.close();
    }
}
