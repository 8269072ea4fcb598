package io.lowwater.postgres;

import io.lowwater.core.Position;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A temporary table that records from Kafka stream into, so that SQL can compare them with the stored rows. */
public final class Staging<T> {
    private static final int BATCH = 2000;
    private static final int BATCH_BYTES = 4 << 20;
    private static final String COMMON =
            "generation bigint, part bigint, kafka_offset bigint, record_index bigint, pending boolean";

    private final Connection connection;
    private final String table;
    private final String names;
    private final CopyRows.Encoder<T> encoder;
    private final CopyRows copier = new CopyRows();
    private final List<Staged<T>> batch = new ArrayList<>();
    private long bytes;

    /** A pending record may or may not be in the stored rows. */
    private record Staged<T>(T record, Position position, boolean pending) {}

    /** Creates the table: a record's position, whether it is pending, and the given columns. */
    public Staging(Connection connection, String table, String columns, CopyRows.Encoder<T> encoder)
            throws SQLException {
        this.connection = connection;
        this.table = table;
        this.encoder = encoder;
        String all = columns.isEmpty() ? COMMON : COMMON + ", " + columns;
        Sql.update(connection, "create temporary table " + table + " (" + all + ")");
        names = Stream.of(all.split(","))
                .map(column -> column.strip().replaceFirst(" .*", ""))
                .collect(Collectors.joining(","));
    }

    public void add(T record, Position position, boolean pending) {
        add(record, position, pending, 0);
    }

    /** Adds a record that may be large, and takes about so many bytes. */
    public void add(T record, Position position, boolean pending, int size) {
        batch.add(new Staged<>(record, position, pending));
        bytes += size;
        if (batch.size() >= BATCH || bytes >= BATCH_BYTES) {
            try {
                flush();
            } catch (SQLException e) {
                throw new Failed(e);
            }
        }
    }

    public void finish() throws SQLException {
        flush();
        Sql.update(connection, "analyze " + table);
    }

    private void flush() throws SQLException {
        copier.copy(connection, table, names, batch, (row, out) -> {
            Position at = row.position();
            out.bigint(at.generation())
                    .bigint(at.partition())
                    .bigint(at.offset())
                    .bigint(at.index());
            encoder.encode(row.record(), out.bool(row.pending()));
        });
        batch.clear();
        bytes = 0;
    }

    /** Carries a database's failure out of a decoder's callback. */
    public static final class Failed extends RuntimeException {
        public final SQLException cause;

        public Failed(SQLException cause) {
            super(cause);
            this.cause = cause;
        }
    }
}
