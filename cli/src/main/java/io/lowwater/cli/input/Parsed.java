package io.lowwater.cli.input;

import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.dwd.decode.Change;
import io.lowwater.sensors.reading.Reading;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One row of a file, as a message and as the jobs will decode that.
 *
 * @param message null for a row that cannot be sent
 * @param changes one for each record of a stream or a dimension, skipped ones included
 * @param problems why its records are refused
 */
public record Parsed(
        long line, @Nullable Outgoing message, List<Reading> readings, List<Change> changes, List<String> problems) {

    /** Whether a stream takes any of its records. */
    public boolean hasReadChanges() {
        return changes.stream().anyMatch(change -> change.outcome() == Change.Outcome.READ);
    }

    static Parsed unsendable(long line, String why) {
        return new Parsed(line, null, List.of(), List.of(), List.of(why));
    }
}
