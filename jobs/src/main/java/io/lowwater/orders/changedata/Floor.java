package io.lowwater.orders.changedata;

import io.lowwater.config.OrderSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.TablePattern;
import io.lowwater.core.Position;
import java.util.List;
import java.util.Objects;

/**
 * A place below which a stream's rows no longer count: a truncate, or the time of {@code withdraw --not-seen-since}. It holds for
 * changes that are applied later too, since a truncate reaches only one of the topic's partitions.
 *
 * @param table the truncated table's whole name, or empty for all of the stream
 * @param place of a withdrawal, only the timestamp is set
 */
public record Floor(OrderStream stream, String table, boolean isTruncate, LogPlace place) {

    /** The floor of the rows that no message has mentioned from this Kafka timestamp on. */
    public static Floor notSeenSince(OrderStream stream, long time) {
        return new Floor(stream, "", false, LogPlace.inKafka(time, new Position(0, 0, 0, 0)));
    }

    /** A stream that is set to one name has one table, whichever database its messages name. */
    static Floor of(OrderSettings orders, SourceChange truncate) {
        OrderStream stream = Objects.requireNonNull(truncate.stream());
        List<TablePattern> tables = orders.stream(stream).tables();
        boolean isOneTable = tables.size() == 1 && !tables.get(0).hasWildcard();
        return new Floor(stream, isOneTable ? "" : truncate.table().toString(), true, truncate.place());
    }

    boolean covers(SourceRow row) {
        if (row.key().stream() != stream || !(table.isEmpty() || table.equals(row.table()))) {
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
        return stream == other.stream && table.equals(other.table) && isTruncate == other.isTruncate;
    }
}
