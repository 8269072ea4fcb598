package io.lowwater.dwd.audit;

import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What a comparison with the source has found of one stream or dimension. */
public final class StreamFindings {
    private final StreamSettings stream;
    private final Map<Count, Long> counts = new EnumMap<>(Count.class);
    final List<TableName> tables = new ArrayList<>();
    final List<String> examples = new ArrayList<>();
    final Set<String> gaps = new LinkedHashSet<>();

    /** The rows that are counted. */
    public enum Count {
        IN_SOURCE,
        FILTERED,
        /** Source rows that the settings cannot read, and that no view has. */
        REFUSED,
        OUTSIDE_RANGE,
        /** Source rows that are not stored, and that retention may have removed. */
        PRUNED,
        /** Source rows that are not stored, and have no time that could tell whether retention has removed them. */
        PRUNED_OR_LOST,
        /** Rows with a value that is too large to store. */
        LACKING_A_VALUE,
        /** Rows that differed while they kept changing, or while changes were held up. */
        UNSETTLED,
        MISSING,
        DIFFERENT,
        SURPLUS,
        MENDED
    }

    StreamFindings(StreamSettings stream) {
        this.stream = stream;
    }

    public StreamSettings stream() {
        return stream;
    }

    public List<TableName> tables() {
        return List.copyOf(tables);
    }

    /** Describes the first few differences. */
    public List<String> examples() {
        return List.copyOf(examples);
    }

    /** A sentence, with its cure, for each thing that should have been compared and could not be. */
    public List<String> gaps() {
        return List.copyOf(gaps);
    }

    public long count(Count... kinds) {
        return Stream.of(kinds).mapToLong(kind -> counts.getOrDefault(kind, 0L)).sum();
    }

    public long differences() {
        return count(Count.MISSING, Count.DIFFERENT, Count.SURPLUS);
    }

    /** The source's rows that have been compared with stored ones. */
    public long checked() {
        return Math.max(
                0,
                count(Count.IN_SOURCE)
                        - count(
                                Count.FILTERED,
                                Count.REFUSED,
                                Count.OUTSIDE_RANGE,
                                Count.PRUNED,
                                Count.PRUNED_OR_LOST,
                                Count.UNSETTLED));
    }

    void add(Count kind, long rows) {
        counts.merge(kind, rows, Long::sum);
    }

    /** Whether a repair would remove more than a tenth of the stored rows, and either all of them or more than a few. */
    boolean losesLargeShare() {
        long removed = count(Count.SURPLUS);
        long kept = checked() - count(Count.MISSING);
        return 10 * removed > removed + kept && (removed > 10 || kept <= 0) && removed > 0;
    }
}
