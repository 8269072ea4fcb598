package io.lowwater.dwd.audit;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.config.TablePattern;
import io.lowwater.core.Pause;
import io.lowwater.core.Times;
import io.lowwater.dwd.DwdPreconditions;
import io.lowwater.dwd.audit.StreamFindings.Count;
import io.lowwater.dwd.join.JoinWriters;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.source.SourceDatabase;
import io.lowwater.dwd.source.SourceTable;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.WriteSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Compares every stream and dimension of change data with its tables in the source, while both change.
 *
 * <ol>
 *   <li>It scans the source. A row that differs from the stored one becomes a {@link Suspect}, and so does a stored row that the scan has not met.
 *   <li>It looks at the suspects again, in rounds. One is a difference if neither side has changed, although all earlier changes have arrived.
 *   <li>A repair then copies those rows from the source.
 * </ol>
 */
public final class SourceComparison {
    /** A few suspects cost little to look up, so they get this many rounds in one grace time, and most are cleared early. */
    private static final int STEPS_PER_GRACE = 4;

    private static final int FEW_SUSPECTS = 2000;

    /** A row that has not settled after three grace times is not compared. */
    private static final int MOST_STEPS = 3 * STEPS_PER_GRACE;

    private final Connection connection;
    private final Settings settings;
    private final Scope scope;
    private final SourceDatabase source;
    private final Listener listener;
    private final List<StreamFindings> findings = new ArrayList<>();
    private final List<StreamComparison> streams = new ArrayList<>();

    /** Is told how far the comparison has come. */
    public interface Listener {
        default void scanned(long rows) {}

        /** The scan is over, and these rows are to be looked at again. */
        default void suspects(long rows) {}
    }

    private SourceComparison(
            Connection connection, Settings settings, Scope scope, SourceDatabase source, Listener listener) {
        this.connection = connection;
        this.settings = settings;
        this.scope = scope;
        this.source = source;
        this.listener = listener;
    }

    /** Compares, and records the findings in {@code source_audits} if they cover all time. */
    public static SourceFindings run(Settings settings, Scope scope, Listener listener) {
        SourceFindings found = runOnce(settings, scope, listener);
        // A row without a time shows as lost only once its partner is back.
        return found.count(Count.PRUNED_OR_LOST) > 0 && found.count(Count.MISSING) > 0 && found.count(Count.MENDED) > 0
                ? runOnce(settings, scope, listener)
                : found;
    }

    private static SourceFindings runOnce(Settings settings, Scope scope, Listener listener) {
        return Database.with(settings.postgres(), connection -> {
            PinnedSettings.check(connection, settings);
            PinnedSettings.refuseAny(DwdPreconditions.problems(connection, settings));
            connection.setNetworkTimeout(Runnable::run, 0);
            Sql.update(connection, "set work_mem = '64MB'; set jit = off");
            long began = Sql.number(connection, "select to_millis(clock_timestamp())");
            try (SourceDatabase source =
                            new SourceDatabase(scope.url(), settings.postgres().timeout());
                    Arrivals arrivals = new Arrivals(connection, settings, scope.grace())) {
                SourceFindings found =
                        new SourceComparison(connection, settings, scope, source, listener).compare(arrivals, began);
                if (scope.isAllTime()) {
                    AuditLog.record(connection, scope.url(), began, found);
                }
                return found;
            }
        });
    }

    private SourceFindings compare(Arrivals arrivals, long began) throws SQLException {
        if (DwdLayout.isFilling(connection)) {
            return new SourceFindings(
                    List.of(),
                    "The orders job is still filling the layer after a change of settings; run `lowwater wait` first.",
                    null);
        }
        plan();
        // Whatever waits in Kafka would only make suspects.
        arrivals.await(source.now());
        Pace pace = new Pace(scope.spread(), expectedRows(), listener::scanned);
        for (StreamComparison stream : streams) {
            stream.scan(pace);
        }
        String obstacle = settle(arrivals);
        for (StreamComparison stream : streams) {
            stream.conclude();
        }
        String refusal = scope.repair() == Scope.Repair.NONE ? null : refusal();
        if (scope.repair() != Scope.Repair.NONE && refusal == null) {
            mend(obstacle == null && scope.isAllTime() ? began : Times.NONE);
        }
        return new SourceFindings(findings, obstacle, refusal);
    }

    private void plan() throws SQLException {
        List<SourceTable> listed = source.tables();
        PipelineSecret secret = PipelineSecret.read(connection);
        for (StreamSettings stream : settings.dwd().streams().stream()
                .filter(StreamSettings::isChangeData)
                .toList()) {
            RowWriter writer = new RowWriter(settings, stream);
            StreamFindings own = new StreamFindings(stream);
            findings.add(own);
            List<TableMapping> mappings = new ArrayList<>();
            for (SourceTable table : tablesOf(writer.reader().layout(), listed)) {
                own.tables.add(table.name());
                new RequiredFields(settings.dwd(), writer.reader().layout(), table, source.columns(table))
                        .lacking(
                                connection,
                                !source.primaryKey(table).isEmpty()
                                        || !stream.primaryKey().isEmpty())
                        .ifPresent(why -> own.gaps.add(stream.relation() + " cannot be compared, since " + why));
                if (own.gaps.isEmpty()) {
                    mappings.add(new TableMapping(
                            settings,
                            writer.reader(),
                            secret,
                            writer.layouts().read(connection).keyColumns(),
                            source,
                            table));
                }
            }
            if (own.gaps.isEmpty() && !mappings.isEmpty()) {
                mappings.stream()
                        .flatMap(mapping -> mapping.uncompared().stream())
                        .forEach(column ->
                                own.gaps.add(stream.relation() + ": " + column.name() + " cannot be compared, since "
                                        + (column.isLogged()
                                                ? "Lowwater does not know its type, " + column.type()
                                                : "it is generated, and so is not in the source's log")
                                        + "; list it in " + stream.prefix() + ".drop."));
                streams.add(new StreamComparison(connection, settings.dwd(), source, scope, writer, mappings, own));
            }
        }
    }

    /** A shop may have no lines or no payments. That is taken to be so if their table is not set, and none of them is stored. */
    private List<SourceTable> tablesOf(StreamLayout layout, List<SourceTable> listed) throws SQLException {
        StreamSettings stream = layout.stream();
        boolean mayBeUnused = stream.declaration().ids().size() > 1
                && stream.table()
                        .equals(Settings.of(Map.of()).dwd().stream(stream.name())
                                .table())
                && !Sql.exists(connection, "select from " + layout.table());
        for (TablePattern pattern : mayBeUnused ? List.<TablePattern>of() : stream.tables()) {
            if (listed.stream().noneMatch(table -> table.isNamedBy(pattern))) {
                throw new LowwaterException("the source " + scope.url().address() + " has no table " + pattern
                        + " that this user can see; correct " + stream.prefix()
                        + ".table or the source's URL, or grant SELECT on the table");
            }
        }
        List<StreamSettings> rivals = settings.dwd().streamsIn(stream.topic());
        Predicate<TableName> isOwn =
                name -> settings.dwd().readerOf(rivals, name).equals(Optional.of(stream));
        // A partition's rows are read through its parent, if the stream has that too.
        return listed.stream()
                .filter(table -> stream.tables().stream().anyMatch(table::isNamedBy)
                        && isOwn.test(table.name())
                        && table.ancestors().stream().noneMatch(isOwn))
                .toList();
    }

    private long expectedRows() throws SQLException {
        return Sql.number(
                connection,
                "select coalesce(sum(greatest(reltuples, 0)), 0)::bigint from pg_class where oid = any (?::text[]::regclass[])",
                (Object) Sql.texts(
                        streams, stream -> stream.writer().reader().layout().table()));
    }

    /** Looks at the suspects until all are cleared or confirmed, or the time is up. Returns what has held changes up, if suspects remain. */
    private @Nullable String settle(Arrivals arrivals) throws SQLException {
        String obstacle = null;
        long suspects = unsettled();
        if (suspects > 0) {
            listener.suspects(suspects);
        }
        for (int steps = 0; suspects > 0 && steps < MOST_STEPS; suspects = unsettled()) {
            int pause = suspects <= FEW_SUSPECTS ? 1 : STEPS_PER_GRACE;
            Pause.of(scope.grace().multipliedBy(pause).dividedBy(STEPS_PER_GRACE));
            Arrivals.Known known = arrivals.await(source.now());
            obstacle = known.obstacle();
            steps = known.before() == Times.NONE ? MOST_STEPS : steps + pause;
            for (StreamComparison stream : streams) {
                stream.lookAgain(known.before());
            }
        }
        return suspects > 0 ? obstacle : null;
    }

    private long unsettled() throws SQLException {
        long suspects = 0;
        for (StreamComparison stream : streams) {
            suspects += stream.unsettled();
        }
        return suspects;
    }

    /** Why nothing may be mended, if the source looks like another database. */
    private @Nullable String refusal() throws SQLException {
        List<StreamFindings> losing =
                findings.stream().filter(StreamFindings::losesLargeShare).toList();
        List<StreamFindings> others =
                findings.stream().filter(other -> !losing.contains(other)).toList();
        boolean isTruncate = scope.repair() == Scope.Repair.TRUSTING
                && losing.size() == 1
                && others.stream().anyMatch(other -> other.checked() > 0)
                && others.stream().allMatch(other -> other.checked() >= 2 * other.differences())
                && AuditLog.read(connection, scope.url()).equalAt() != Times.NONE;
        if (losing.isEmpty() || isTruncate || scope.repair() == Scope.Repair.ACCEPTING_LOSS) {
            return null;
        }
        return "Nothing is mended, since that would remove "
                + losing.stream()
                        .map(one -> String.format(
                                Locale.ROOT,
                                "%,d of the rows of %s",
                                one.count(Count.SURPLUS),
                                one.stream().relation()))
                        .collect(Collectors.joining(" and "))
                + ", which is a large share. If " + scope.url().address()
                + " is the right database, run `lowwater verify --source --repair --accept-loss`.";
    }

    /** A stream that is left with no difference has all that its settings had gained by the given time. */
    private void mend(long completeAsOf) throws SQLException {
        try (WriteSession session = WriteSession.own(settings, () -> {});
                JoinWriters writers = new JoinWriters(settings)) {
            StreamComparison.Writes writes = work -> {
                try {
                    return session.commit(PinnedSettings.layout(settings), work);
                } catch (InterruptedException e) {
                    throw Pause.interrupted(e);
                }
            };
            for (StreamComparison stream : streams) {
                stream.mend(writes);
                if (completeAsOf != Times.NONE
                        && stream.findings().differences() == stream.findings().count(Count.MENDED)) {
                    stream.writer().layouts().markRead(connection, completeAsOf);
                }
            }
            writes.commit(open -> {
                writers.settleDeparted(open);
                return 0L;
            });
        }
    }
}
