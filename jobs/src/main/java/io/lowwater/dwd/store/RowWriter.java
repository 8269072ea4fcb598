package io.lowwater.dwd.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.dwd.join.Departures;
import io.lowwater.dwd.join.Entry;
import io.lowwater.dwd.join.KeyTable;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.layout.StreamLayouts;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.format.DeadLetter;
import io.lowwater.postgres.DeadLetterStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Changes one stream's table: it takes rows out into a {@link RowSet}, and saves that with all that follows from its changes. The orders
 * job, fills, repairs and upgrades all write through it. An instance serves one thread.
 */
public final class RowWriter {
    /** The most characters that the rows of one batch of changes may have together. */
    private static final long MOST_TAKEN_CHARS = 32 << 20;

    private final StreamLayouts layouts;
    private final StreamLayout layout;
    private final RowReader reader;
    private final RowTable table;
    private final List<Side> sides;

    /** Says that a batch's stored rows are too large to be in memory together. The transaction must be rolled back. */
    static final class TooLarge extends RuntimeException {
        private TooLarge() {
            super(null, null, false, false);
        }
    }

    public RowWriter(Settings settings, StreamSettings stream) {
        reader = new RowReader(settings, stream);
        layout = reader.layout();
        layouts = new StreamLayouts(settings, layout);
        table = new RowTable(layout);
        sides = Side.allOf(settings.dwd(), stream.name());
    }

    public StreamLayouts layouts() {
        return layouts;
    }

    public RowReader reader() {
        return reader;
    }

    public RowTable table() {
        return table;
    }

    /** Takes the stored rows that have the keys of these. The caller has the exclusive lock, and gives about a {@link RowTable#PAGE} at a time. */
    public RowSet take(Connection connection, StreamState state, List<Row> like) throws SQLException {
        return take(
                connection,
                state,
                like.stream().filter(row -> !row.isEvent()).map(Row::key).toList(),
                like.stream().filter(Row::isEvent).toList(),
                false);
    }

    /** Like {@link #take(Connection, StreamState, List)}, by the keys of source rows. */
    public RowSet takeSourceRows(Connection connection, StreamState state, Collection<String> keys)
            throws SQLException {
        return take(connection, state, keys, List.of(), false);
    }

    /** If it is bounded, this throws {@link TooLarge} rather than fill the heap. */
    RowSet take(
            Connection connection,
            StreamState state,
            Collection<String> sourceKeys,
            List<Row> events,
            boolean isBounded)
            throws SQLException {
        RowSet rows = new RowSet();
        long[] chars = {0};
        Consumer<Row> taker = row -> {
            rows.load(row);
            for (String cell : row.values().cells()) {
                chars[0] += cell == null ? 0 : cell.length();
            }
            if (isBounded && chars[0] > MOST_TAKEN_CHARS) {
                throw new TooLarge();
            }
        };
        table.takeSourceRows(connection, sourceKeys, state.formerColumns(), taker);
        table.takeEvents(connection, events, state.formerColumns(), taker);
        return rows;
    }

    /** Puts the rows back, and notes which have departed from a join key. Returns what the joins must be given once that has committed. */
    public List<StoredRow> save(Connection connection, StreamState state, RowSet rows) throws SQLException {
        table.insert(connection, rows.all(), state.now());
        List<RowSet.Replacement> replacements = rows.takeReplacements();
        for (Side side : sides) {
            noteDepartures(
                    connection,
                    side,
                    replacements.stream().filter(one -> departs(side, one)).map(RowSet.Replacement::old));
        }
        List<StoredRow> results = results(replacements, rows);
        reportMisfits(connection, results);
        if (layout.stream().isDimension() && !results.isEmpty()) {
            Stream<Row> changed = Stream.concat(
                    replacements.stream().map(RowSet.Replacement::old),
                    results.stream().map(StoredRow::row));
            new KeyTable(layout.stream().relation())
                    .markChanged(
                            connection,
                            changed.map(row -> row.values().firstId()).collect(Collectors.toCollection(TreeSet::new)));
        }
        return results;
    }

    /** Like {@link #save}, for a writer that has no join behind it. Every changed row is left among the departures, for whoever settles those next. */
    public void saveAndNotify(Connection connection, StreamState state, RowSet rows) throws SQLException {
        List<StoredRow> results = save(connection, state, rows);
        for (Side side : sides) {
            noteDepartures(
                    connection,
                    side,
                    results.stream()
                            .filter(stored -> stored.arrival() != Arrival.ENDED)
                            .map(StoredRow::row));
        }
    }

    /** Like {@link #save}, for plain records that are taken to be new. It fails with a unique violation if one is stored already, or is among them twice. */
    List<StoredRow> insertNew(Connection connection, StreamState state, List<Row> events) throws SQLException {
        table.insert(connection, events, state.now());
        List<StoredRow> results = new ArrayList<>(events.size());
        events.forEach(event -> results.add(new StoredRow(layout.stream().name(), Arrival.NEW, event)));
        reportMisfits(connection, results);
        return results;
    }

    /** The rows that have ended, and then those that have arrived. */
    List<StoredRow> results(List<RowSet.Replacement> replacements, RowSet rows) {
        List<StoredRow> results = new ArrayList<>();
        for (RowSet.Replacement one : replacements) {
            if (one.next() == null || !one.next().isLive() || sides.stream().anyMatch(side -> departs(side, one))) {
                results.add(new StoredRow(layout.stream().name(), Arrival.ENDED, one.old()));
            }
        }
        results.addAll(rows.takeArrivals(layout.stream().name()));
        return results;
    }

    DeadLetter misfitLetter(Row row) {
        String misfits = Objects.requireNonNull(row.values().misfits());
        return reader.misfit(misfits)
                .of(row.values().firstId())
                .letter(layout.stream().topic(), row.place().position(), misfits.getBytes(UTF_8));
    }

    private void reportMisfits(Connection connection, List<StoredRow> results) throws SQLException {
        List<DeadLetter> misfits = new ArrayList<>();
        for (StoredRow stored : results) {
            if (stored.arrival() != Arrival.ENDED && stored.row().values().misfits() != null) {
                misfits.add(misfitLetter(stored.row()));
            }
        }
        new DeadLetterStore().write(connection, misfits);
    }

    private boolean departs(Side side, RowSet.Replacement replacement) {
        Row old = replacement.old();
        Row next = replacement.next();
        boolean stays = next != null
                && next.isLive()
                && next.recordKey() == old.recordKey()
                && layout.hasSameIds(old.values(), next.values())
                && side.key(old.values()).equals(side.key(next.values()));
        return !stays && !side.key(old.values()).isEmpty();
    }

    private static void noteDepartures(Connection connection, Side side, Stream<Row> rows) throws SQLException {
        new Departures(side.join().name())
                .add(
                        connection,
                        rows.map(row -> Entry.naming(
                                        side.isLeft(),
                                        side.key(row.values()),
                                        side.token(row.values(), row.recordKey())))
                                .toList());
    }
}
