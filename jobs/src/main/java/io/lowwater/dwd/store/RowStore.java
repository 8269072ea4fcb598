package io.lowwater.dwd.store;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Position;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.layout.TableCounts;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.progress.SourceProgress;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Stores the changes of one topic. Each step is a transaction that may be repeated. */
public final class RowStore {
    private final Settings settings;
    private final PipelineSecret secret;
    private final Transactions transactions;

    /** By stream, in the order of the settings, which is the order of their locks. */
    private final Map<String, StreamStore> stores = new LinkedHashMap<>();

    /** Runs work in a transaction, and commits it. */
    public interface Transactions {
        <T> T commit(Database.Work<T> work) throws SQLException, InterruptedException;
    }

    /**
     * What one transaction has done.
     *
     * @param rekeys the stream whose rows must get other keys first, if that has kept the transaction from storing anything
     */
    private record Attempt(
            List<StoredRow> results, @Nullable String rekeys) {}

    public RowStore(Settings settings, String topic, PipelineSecret secret, Transactions transactions) {
        this.settings = settings;
        this.secret = secret;
        this.transactions = transactions;
        settings.dwd()
                .streamsIn(topic)
                .forEach(stream -> stores.put(stream.name(), new StreamStore(new RowWriter(settings, stream), secret)));
    }

    /** Applies the changes in order, and returns what the joins must be given. */
    List<StoredRow> apply(List<Change> changes) throws SQLException, InterruptedException {
        Map<String, List<Change>> byStream = new HashMap<>();
        List<Floor> truncates = new ArrayList<>();
        for (Change change : changes) {
            if (change.row() != null) {
                byStream.computeIfAbsent(change.stream(), stream -> new ArrayList<>())
                        .add(change);
            } else {
                Floor.of(settings.dwd(), change).ifPresent(truncates::add);
            }
        }
        try {
            Attempt attempt = transactions.commit(connection -> attempt(connection, changes, byStream, truncates));
            for (String stream = attempt.rekeys; stream != null; stream = attempt.rekeys) {
                rekey(store(stream).writer(), byStream.getOrDefault(stream, List.of()));
                attempt = transactions.commit(connection -> attempt(connection, changes, byStream, truncates));
            }
            for (Floor truncate : truncates) {
                withdrawBelow(truncate, false, count -> {});
            }
            return attempt.results;
        } catch (RowWriter.TooLarge e) {
            List<StoredRow> results = new ArrayList<>(apply(changes.subList(0, changes.size() / 2)));
            results.addAll(apply(changes.subList(changes.size() / 2, changes.size())));
            return results;
        }
    }

    /**
     * Stores the floor, and withholds the rows below it, or in a dry run only counts them. Their joins learn of it through the departures.
     *
     * @param progress is told their number as it grows
     */
    public long withdrawBelow(Floor floor, boolean dryRun, LongConsumer progress)
            throws SQLException, InterruptedException {
        RowWriter writer = store(floor.stream()).writer();
        if (!dryRun) {
            transactions.commit(connection -> {
                writer.layouts().lock(connection, true);
                Floors.raise(connection, floor);
                return floor;
            });
        }
        String mayEnd = "row_state in ('live', 'refused') and source_table <> '" + Row.EVENT + "'"
                + (floor.isTruncate()
                        ? ""
                        : " and kafka_timestamp < " + floor.place().timestamp());
        long count = 0;
        for (List<String> after = List.of(); ; ) {
            List<String> from = after;
            List<Row> page = transactions.commit(connection -> writer.table().page(connection, from, mayEnd, Map.of()));
            if (page.isEmpty()) {
                return count;
            }
            List<Row> ended = page.stream().filter(floor::ends).toList();
            count += dryRun || ended.isEmpty()
                    ? ended.stream().filter(Row::isLive).count()
                    : transactions.commit(connection -> withhold(connection, writer, floor, ended));
            progress.accept(count);
            after = RowTable.cursor(page.get(page.size() - 1));
        }
    }

    private Attempt attempt(
            Connection connection, List<Change> changes, Map<String, List<Change>> byStream, List<Floor> truncates)
            throws SQLException {
        Map<String, StreamState> states = new LinkedHashMap<>();
        for (String stream :
                stores.keySet().stream().filter(byStream::containsKey).toList()) {
            StreamState state = store(stream).writer().layouts().lock(connection, false);
            if (state.isRekeying()
                    || newKey(byStream.getOrDefault(stream, List.of()), state).isPresent()) {
                return new Attempt(List.of(), stream);
            }
            states.put(stream, state);
        }
        StreamSettings any = stores.values().iterator().next().writer().reader().layout().stream();
        List<Floor> floors = new ArrayList<>(truncates);
        floors.addAll(any.hasEvents() ? List.of() : Floors.all(connection));
        long horizon = Catalog.holdHorizons(connection).orders();
        List<StoredRow> results = new ArrayList<>(changes.size());
        for (Map.Entry<String, StreamState> stream : states.entrySet()) {
            List<Floor> own = floors.stream()
                    .filter(floor -> floor.stream().equals(stream.getKey()))
                    .toList();
            results.addAll(store(stream.getKey())
                    .apply(
                            connection,
                            stream.getValue(),
                            byStream.getOrDefault(stream.getKey(), List.of()),
                            own,
                            horizon,
                            changes.size() > 1));
        }
        if (!any.hasEvents()) {
            TableCounts.add(connection, changes);
        }
        // A row that the database has lost may be on a DWD topic already, in any version.
        Predicate<Position> reread = SourceProgress.beingReread(connection);
        results.replaceAll(stored -> stored.arrival() == Arrival.NEW
                        && reread.test(stored.row().place().position())
                ? new StoredRow(stored.stream(), Arrival.CHANGED, stored.row())
                : stored);
        return new Attempt(results, null);
    }

    /** Gives the stored rows the primary key that the changes name, or finishes doing so. Several tasks may take turns at it. */
    private void rekey(RowWriter writer, List<Change> changes) throws SQLException, InterruptedException {
        Refill refill = new Refill(settings, writer, secret);
        for (boolean more = true; more; ) {
            more = transactions.commit(connection -> {
                StreamState state = writer.layouts().lock(connection, true);
                Optional<List<String>> newKey = state.isRekeying() ? Optional.empty() : newKey(changes, state);
                if (newKey.isPresent()) {
                    writer.layouts().startRekeying(connection, newKey.get());
                }
                return (state.isRekeying() || newKey.isPresent()) && refill.nextPage(connection);
            });
        }
    }

    private static Optional<List<String>> newKey(List<Change> changes, StreamState state) {
        for (Change change : changes) {
            Change.Key key = Objects.requireNonNull(change.row()).key();
            if (ChangeRules.namesNewKey(key, state)) {
                return Optional.of(List.of(key.columns()));
            }
        }
        return Optional.empty();
    }

    private static long withhold(Connection connection, RowWriter writer, Floor floor, List<Row> candidates)
            throws SQLException {
        StreamState state = writer.layouts().lock(connection, true);
        RowSet rows = writer.take(connection, state, candidates);
        long count = floor.withhold(writer.reader().layout(), rows);
        writer.save(connection, state, rows);
        return count;
    }

    private StreamStore store(String stream) {
        return Objects.requireNonNull(stores.get(stream));
    }
}
