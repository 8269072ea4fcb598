package io.lowwater.sensors.store;

import io.lowwater.core.Position;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.window.Figures;
import io.lowwater.sensors.window.FiguresCodec;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One window's shares, one for each Kafka partition that its readings came through. */
final class Shares {
    private final Map<Long, Figures> byPartition = new TreeMap<>();

    @Nullable
    Figures of(long partitionId) {
        return byPartition.get(partitionId);
    }

    /** Replaces the share of the same partition. */
    void put(Figures share) {
        byPartition.put(share.partitionId, share);
    }

    /** Adds the figures to the share of the same partition. */
    void add(Figures figures) {
        byPartition.merge(figures.partitionId, figures, Figures::plus);
    }

    /** Adds a late reading to its partition's share, unless the sensors job has folded it. Returns whether it did. */
    boolean addIfUncovered(Reading late) {
        Position position = late.position();
        Figures share = of(position.partitionId());
        if (share != null && share.covers(position.offset(), position.index())) {
            return false;
        }
        add(Figures.ofLate(late));
        return true;
    }

    /** Drops the measures that fail the test, and takes those from the stored shares instead. */
    void limitTo(Predicate<String> isReplaced, Shares stored) {
        byPartition.replaceAll((partitionId, share) -> share.only(isReplaced));
        stored.byPartition.values().stream()
                .map(share -> share.only(isReplaced.negate()))
                .filter(share -> !share.isEmpty())
                .forEach(this::add);
    }

    WindowRow asRow(WindowId id) {
        return new WindowRow(
                id,
                byPartition.values().stream().reduce(Figures::plus).orElseThrow(),
                byPartition.size() > 1 ? FiguresCodec.toParts(byPartition.values()) : null);
    }
}
