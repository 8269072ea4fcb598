package io.lowwater.cli.withdraw;

import io.lowwater.Job;
import io.lowwater.LowwaterException;
import io.lowwater.cli.catchup.CatchUp;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.dwd.join.JoinWriters;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.store.Floor;
import io.lowwater.dwd.store.RowStore;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.WriteSession;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;

/** Withdraws the rows of change data that a new snapshot no longer has. It stores what is withdrawn first, so it may be stopped and repeated at any point. */
record RowWithdrawal(Settings settings, StreamSettings stream, boolean dryRun, PrintWriter out, PrintWriter err) {
    private static final Duration PATIENCE = Duration.ofHours(1);

    /** Withdraws the rows that no message has mentioned from this Kafka timestamp on. */
    void notSeenSince(long time) {
        // A snapshot that is still in Kafka would bring its rows back, but they would be missing until then.
        for (Job job : CatchUp.briefly(settings, PATIENCE)) {
            if (job != Job.SENSORS) {
                throw new LowwaterException("the " + job.word()
                        + " job is not running, and records wait for it; start it, and withdraw again");
            }
        }
        long rows = Database.with(
                settings.postgres(), connection -> withdraw(connection, Floor.notSeenSince(stream.name(), time)));
        out.println((dryRun ? "Would withdraw " : "Withdrew ") + Text.count(rows, "row") + " of " + stream.name()
                + " that no message has mentioned since " + Times.iso(time) + ".");
        if (rows > 0 && !Database.with(settings.postgres(), connection -> hasSeenSince(connection, time))) {
            out.println(
                    "Warning: those are all of its rows. Unless the source's table is empty, it was not in the snapshot; "
                            + "take a snapshot of it, which brings withdrawn rows back.");
        }
    }

    private long withdraw(Connection connection, Floor floor) throws SQLException {
        PinnedSettings.check(connection, settings);
        PinnedSettings.claim(connection, settings);
        try (WriteSession session = WriteSession.own(settings, () -> {});
                JoinWriters joins = new JoinWriters(settings);
                Progress progress = Progress.ofCount(err, "Rows", Progress.UNKNOWN)) {
            RowStore store = new RowStore(
                    settings, stream.topic(), PipelineSecret.read(connection), new RowStore.Transactions() {
                        @Override
                        public <T> T commit(Database.Work<T> work) throws SQLException, InterruptedException {
                            return session.commit(PinnedSettings.layout(settings), work);
                        }
                    });
            long rows = store.withdrawBelow(floor, dryRun, progress::update);
            if (!dryRun) {
                session.commit(Map.of(), writing -> {
                    joins.settleDeparted(writing);
                    // The snapshot has brought every table and field that the settings had gained by then.
                    if (hasSeenSince(writing, floor.place().timestamp())) {
                        new RowWriter(settings, stream)
                                .layouts()
                                .markRead(writing, floor.place().timestamp());
                    }
                    return rows;
                });
            }
            return rows;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LowwaterException("interrupted while waiting for PostgreSQL", e);
        }
    }

    private boolean hasSeenSince(Connection connection, long time) throws SQLException {
        return Sql.exists(
                connection,
                "select from " + StreamLayout.of(settings.dwd(), stream).table() + " where kafka_timestamp >= ?",
                time);
    }
}
