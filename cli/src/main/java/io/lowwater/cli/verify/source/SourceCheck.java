package io.lowwater.cli.verify.source;

import io.lowwater.Job;
import io.lowwater.cli.catchup.CatchUp;
import io.lowwater.cli.support.Pause;
import io.lowwater.cli.support.Range;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Text;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.cli.verify.source.JoinComparison.Round;
import io.lowwater.cli.verify.source.JoinComparison.Scope;
import io.lowwater.config.Durations;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Position;
import io.lowwater.dwd.join.Join;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Compares the built-in outer joins with the source database, in rounds. A round lets the pipeline catch up, takes a snapshot of the
 * results, and then reads the source. The first round looks at every order, and the later ones only at the suspects: the
 * orders that have differed in each round so far.
 *
 * <p>A suspect is reported once its rows on both sides have stood still for the grace time, and the pipeline has caught up
 * since. No change in flight can explain it then.
 */
public final class SourceCheck {
    /** What brings the results back in step with the source. */
    public static final String CURE =
            "have the connector take a new snapshot, then run `lowwater withdraw STREAM --not-seen-since TIME` with the time at which it began";

    /** Up to this many suspects are looked up by id. For more, the source is read whole again. */
    private static final int FEW = 1000;

    /** A few suspects cost little to look up, so they get this many rounds in one grace time, and most are cleared early. */
    private static final int STEPS_PER_GRACE = 4;

    /** An order that has not settled after three grace times is not compared. */
    private static final int MOST_STEPS = 3 * STEPS_PER_GRACE;

    /** A source row has no place in Kafka. */
    private static final Position NOWHERE = new Position(0, 0, 0, 0);

    private final Settings settings;
    private final SourceUrl url;
    private final Range range;
    private final Duration grace;
    private final long started = System.nanoTime();

    /** A check that allows a change the grace time to get from the source to Kafka. */
    public SourceCheck(Settings settings, SourceUrl url, Range range, Duration grace) {
        this.settings = settings;
        this.url = url;
        this.range = range;
        this.grace = grace;
    }

    /** Prints the findings, and returns whether the stored results are right. */
    public boolean run(PrintWriter out, PrintWriter err) {
        return Database.with(settings.postgres(), connection -> {
            PinnedSettings.check(connection, settings);
            connection.setNetworkTimeout(Runnable::run, 0);
            SourceDatabase source = new SourceDatabase(settings, url, unusedStreams(connection));
            source.probe();
            Sql.update(connection, "set timezone = 'UTC'; set work_mem = '64MB'; set jit = off");
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            Scripts.run(connection, "source/prepare.sql", Map.of());
            List<JoinComparison> joins = builtInJoins().stream()
                    .map(join -> new JoinComparison(connection, join, range))
                    .toList();

            Outcome first = round(connection, source, joins, Scope.ALL, err);
            Outcome last = first;
            long suspects = suspects(connection);
            if (suspects > 0) {
                err.println("Looking again at " + Text.count(suspects, "order") + ", in case changes are in flight.");
            }
            int steps = 0;
            while (suspects > 0
                    && steps < MOST_STEPS
                    && (steps == 0 || last.stall().isEmpty())) {
                int pause = suspects <= FEW ? 1 : STEPS_PER_GRACE;
                Pause.of(grace.multipliedBy(pause).dividedBy(STEPS_PER_GRACE));
                steps += pause;
                last = round(
                        connection, source, joins, suspects <= FEW ? Scope.FEW_SUSPECTS : Scope.MANY_SUSPECTS, err);
                suspects = suspects(connection);
            }
            return new SourceReport(settings, first.tallies(), joins, last.horizon(), last.stall()).print(out);
        });
    }

    /** What a round read, and why the pipeline had not caught up before it, if it had not. */
    private record Outcome(List<SourceTable.Tally> tallies, long horizon, Optional<String> stall) {}

    private Outcome round(
            Connection connection, SourceDatabase source, List<JoinComparison> joins, Scope scope, PrintWriter err)
            throws SQLException {
        long began = elapsed();
        Optional<String> stall = catchUp();
        // The horizons are read outside the transaction, whose lock on them would hold up prune, and the jobs behind
        // it.
        long horizon = Catalog.holdHorizons(connection).orders();
        List<String> orderIds = scope == Scope.FEW_SUSPECTS
                ? Sql.list(connection, "select distinct order_id from suspects", row -> row.getString(1))
                : null;
        connection.setAutoCommit(false);
        // The first query takes the snapshot of the results, which must be older than that of the source.
        Catalog.pipelineId(connection);
        List<SourceTable.Tally> tallies = stage(connection, source, orderIds, err);
        Round round = new Round(scope, horizon, elapsed(), stall.isEmpty() ? began - grace.toNanos() : -1);
        for (JoinComparison join : joins) {
            join.compare(round);
        }
        Sql.update(connection, "drop table source_copy");
        connection.setAutoCommit(true);
        return new Outcome(tallies, horizon, stall);
    }

    private static List<SourceTable.Tally> stage(
            Connection connection, SourceDatabase source, @Nullable List<String> orderIds, PrintWriter err)
            throws SQLException {
        Staging<SourceRow> staging = new Staging<>(connection, "source_copy", SourceRow.COLUMNS, SourceRow::encode);
        AtomicLong read = new AtomicLong();
        try (Progress progress = Progress.ofCount(err, "Source rows", Progress.UNKNOWN)) {
            List<SourceTable.Tally> tallies = source.read(orderIds, row -> {
                staging.add(row, NOWHERE, false, row.size());
                progress.update(read.incrementAndGet());
            });
            staging.finish();
            return tallies;
        } catch (Staging.Failed e) {
            throw e.cause;
        }
    }

    /** Waits until what Kafka holds now is stored, or else returns why it is not. */
    private Optional<String> catchUp() {
        Duration patience =
                settings.checkpointInterval().multipliedBy(4).plusSeconds(10).plus(grace);
        long began = elapsed();
        for (Job job : CatchUp.briefly(settings, patience)) {
            if (job != Job.SENSORS) {
                return Optional.of("The " + job.word() + " job is not running, and records wait for it.");
            }
        }
        return elapsed() - began < patience.toNanos()
                ? Optional.empty()
                : Optional.of("The jobs did not catch up within " + Durations.format(patience)
                        + "; run `lowwater wait` first, or raise --grace.");
    }

    /** A shop may have no lines or no payments. That is taken to be so if their table is not set, and none of them is stored. */
    private Set<StreamDeclaration> unusedStreams(Connection connection) throws SQLException {
        Set<StreamDeclaration> unused = new HashSet<>();
        for (Join join : builtInJoins()) {
            StreamDeclaration stream = join.right().stream().declaration();
            String defaultTable = Settings.of(Map.of()).dwd().stream(stream).table();
            if (settings.dwd().stream(stream).table().equals(defaultTable)
                    && !Sql.exists(
                            connection,
                            "select from " + join.outerView() + " where "
                                    + join.right().shownAs(Role.ID).orElseThrow() + " is not null")) {
                unused.add(stream);
            }
        }
        return unused;
    }

    private List<Join> builtInJoins() {
        return Join.all(settings.dwd()).stream()
                .filter(join -> join.settings().isBuiltIn())
                .toList();
    }

    private static long suspects(Connection connection) throws SQLException {
        return Sql.number(connection, "select count(distinct order_id) from suspects");
    }

    private long elapsed() {
        return System.nanoTime() - started;
    }
}
