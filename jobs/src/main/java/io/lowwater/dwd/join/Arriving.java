package io.lowwater.dwd.join;

import io.lowwater.core.Position;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;

/**
 * An entry on its way from the table to its join, with its place in Kafka.
 *
 * @param timestamp Kafka's timestamp of the row's last change
 */
public record Arriving(Arrival arrival, Entry entry, long timestamp, Position position) {
    public static Arriving of(Side side, StoredRow stored) {
        Row row = stored.row();
        Entry entry = stored.arrival() != Arrival.ENDED
                ? side.entry(row.values(), row.recordKey())
                : Entry.naming(side.isLeft(), side.key(row.values()), side.token(row.values(), row.recordKey()));
        return new Arriving(
                stored.arrival(), entry, row.place().timestamp(), row.place().position());
    }
}
