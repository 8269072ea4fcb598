package io.lowwater.dwd.rows;

/** A row that the orders job has just committed, on its way to the joins of its stream. */
public record StoredRow(String stream, Arrival arrival, Row row) {
    /** What the joins may assume of the row. */
    public enum Arrival {
        /** Nothing can have been published of it, so a join may pair it from memory. */
        NEW,
        /** It has replaced a row that was stored earlier, or has come again in a replay. */
        CHANGED,
        /** This version has left its join key or its ids, or is deleted. */
        ENDED
    }
}
