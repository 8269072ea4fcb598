package io.lowwater.dwd.store;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.TablePattern;
import io.lowwater.core.Position;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.format.envelope.Envelope.SourceLog;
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
public record Floor(String stream, String table, boolean isOnlyTable, boolean isTruncate, LogPlace place) {

    /** The floor of the rows that no message has mentioned from this Kafka timestamp on. */
    public static Floor notSeenSince(String stream, long time) {
        return new Floor(stream, "", false, false, LogPlace.inKafka(time, new Position(0, 0, 0, 0)));
    }

    /** The floor that the change sets, if it is a truncate. */
    public static Optional<Floor> of(DwdSettings dwd, Change change) {
        if (!change.truncates()) {
            return Optional.empty();
        }
        String stream = Objects.requireNonNull(change.stream());
        List<TablePattern> tables = dwd.stream(stream).tables();
        boolean isOnlyTable = tables.size() == 1 && !tables.get(0).hasWildcard();
        return Optional.of(new Floor(stream, change.table().toString(), isOnlyTable, true, change.place()));
    }

    /** Withholds the rows that the floor ends, and returns how many of them were live. */
    long withhold(StreamLayout layout, RowSet rows) {
        List<Row> ended = rows.all().stream().filter(this::ends).toList();
        ended.forEach(row -> rows.replace(row, layout.withheld(row)));
        return ended.stream().filter(Row::isLive).count();
    }

    /** Whether the row, which must be of the floor's stream, lies below it and has not ended yet. */
    public boolean ends(Row row) {
        if ((!row.isLive() && row.state() != State.REFUSED) || row.isEvent() || !isOfTable(row)) {
            return false;
        }
        if (isTruncate && row.place().isMended()) {
            return place.sourceTime() == SourceLog.UNKNOWN
                    ? row.place().timestamp() < place.timestamp()
                    : row.place().lacks(place, place.sourceTime());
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

    private boolean isOfTable(Row row) {
        return table.isEmpty()
                || table.equals(row.table())
                || (isOnlyTable && (row.hasUnknownTable() || !differInSchema(table, row.table())));
    }

    /** The part before the table's own name is PostgreSQL's schema, or MySQL's database. */
    private static boolean differInSchema(String one, String other) {
        String[] parts = one.split("\\.", -1);
        String[] others = other.split("\\.", -1);
        int schema = parts.length - 2;
        return parts.length == others.length && schema >= 0 && !parts[schema].equals(others[schema]);
    }
}
