package io.lowwater.store;

import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Writes one kind of element to PostgreSQL. An instance serves one thread. */
public interface Store<T> extends Serializable {
    int USUAL_CAPACITY = 20_000;

    /**
     * Writes in the connection's transaction, which the caller commits. Writing an element again, or after a newer one,
     * must change no result.
     */
    void write(Connection connection, List<T> batch) throws SQLException;

    /** About how many rows' worth of memory the element holds. */
    default int weight(T element) {
        return 1;
    }

    /** The weight at which the next batch is full. */
    default int capacity() {
        return USUAL_CAPACITY;
    }

    default void close() {}
}
