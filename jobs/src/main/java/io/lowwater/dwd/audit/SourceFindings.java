package io.lowwater.dwd.audit;

import io.lowwater.dwd.audit.StreamFindings.Count;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one comparison with the source has found.
 *
 * @param streams those of change data
 * @param obstacle why some changes may not have reached the stored rows, so that the rows which still differ prove nothing
 * @param refusal why a repair has changed nothing
 */
public record SourceFindings(
        List<StreamFindings> streams,
        @Nullable String obstacle,
        @Nullable String refusal) {
    public long count(Count... kinds) {
        return streams.stream().mapToLong(stream -> stream.count(kinds)).sum();
    }

    public long checked() {
        return streams.stream().mapToLong(StreamFindings::checked).sum();
    }

    public long differences() {
        return streams.stream().mapToLong(StreamFindings::differences).sum();
    }

    public long unmended() {
        return differences() - count(Count.MENDED);
    }

    public List<String> gaps() {
        return streams.stream().flatMap(stream -> stream.gaps().stream()).toList();
    }

    /** Whether the source has rows, and none of them could be compared. */
    public boolean isBlind() {
        return checked() == 0 && count(Count.IN_SOURCE) > 0;
    }

    /** Whether the stored rows equal the source now, in all that was to be compared. */
    public boolean isEqual() {
        return unmended() == 0 && obstacle == null && gaps().isEmpty() && !isBlind();
    }
}
