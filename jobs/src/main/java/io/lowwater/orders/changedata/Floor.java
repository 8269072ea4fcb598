package io.lowwater.orders.changedata;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.StreamId;
import io.lowwater.config.TablePattern;
import io.lowwater.core.Position;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A place below which a stream's rows no longer count: a truncate, or the time of {@code withdraw --not-seen-since}. It holds for
 * changes that are applied later too, since a truncate reaches only one of the topic's partitions.
 *
 * @param table the truncated table's whole name, or empty for all of the stream
 * @param isOnlyTable whether the stream is set to a single name, so that its rows are this table's unless they name another schema
 * @param place of a withdrawal, only the timestamp is set
 */
public record Floor(StreamId stream, String table, boolean isOnlyTable, boolean isTruncate, LogPlace place) {

    /** The floor of the rows that no message has mentioned from this Kafka timestamp on. */
    public static Floor notSeenSince(StreamId stream, long time) {
        return new Floor(stream, "", false, false, LogPlace.inKafka(time, new Position(0, 0, 0, 0)));
    }

    /** The floor that the change sets, if it is a truncate. */
    static Optional<Floor> of(DwdSettings dwd, SourceChange change) {
        if (!change.truncates()) {
            return Optional.empty();
        }
        StreamId stream = Objects.requireNonNull(change.stream());
        List<TablePattern> tables = dwd.stream(stream).tables();
        boolean isOnlyTable = tables.size() == 1 && !tables.get(0).hasWildcard();
        return Optional.of(new Floor(stream, change.table().toString(), isOnlyTable, true, change.place()));
    }

    boolean covers(SourceRow row) {
        if (!row.key().stream().equals(stream) || !isOfTable(row)) {
            return false;
        }
        return isTruncate
                ? row.place().precedes(place) || row.place().precedesInSource(place)
                : row.place().timestamp() < place.timestamp();
    }

    /** Whether this is a later floor of the same kind, for the same rows. */
    boolean replaces(Floor other) {
        return isTruncate
                ? other.place.precedes(place) && !place.precedesInSource(other.place)
                : other.place.timestamp() < place.timestamp();
    }

    boolean hasScopeOf(Floor other) {
        return stream.equals(other.stream) && table.equals(other.table) && isTruncate == other.isTruncate;
    }

    private boolean isOfTable(SourceRow row) {
        return table.isEmpty()
                || table.equals(row.table())
                || (isOnlyTable && (row.isAdopted() || !differInSchema(table, row.table())));
    }

    /** The part before the table's own name is PostgreSQL's schema, or MySQL's database. */
    private static boolean differInSchema(String one, String other) {
        String[] parts = one.split("\\.", -1);
        String[] others = other.split("\\.", -1);
        int schema = parts.length - 2;
        return parts.length == others.length && schema >= 0 && !parts[schema].equals(others[schema]);
    }
}
