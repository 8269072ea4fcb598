package io.lowwater.cli.verify;

import io.lowwater.Job;
import io.lowwater.cli.catchup.CatchUp;
import io.lowwater.cli.kafka.OutputTopics;
import io.lowwater.cli.support.Range;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.dwd.DwdPreconditions;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Catalog.Horizons;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.TimePartitions;
import io.lowwater.progress.Generations;
import io.lowwater.progress.Generations.Generation;
import io.lowwater.progress.LateTopicSwitch;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.kept.KeptSince;
import io.lowwater.sensors.store.WindowTables;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Recomputes the results from the source topics, with SQL over temporary tables, and compares them with one snapshot of
 * the stored ones. It shares only the decoders with the jobs.
 */
public record Verification(Settings settings, Range range, Mode mode) {
    /** What may be changed. */
    public enum Mode {
        CHECK,
        /** Mends every difference, but spares the values that only earlier settings could read. */
        REPAIR,
        REPAIR_ACCEPTING_LOSS
    }

    /** Checks everything, and changes nothing. */
    public static boolean check(Settings settings, PrintWriter out, PrintWriter err) {
        return new Verification(settings, Range.ALL, Mode.CHECK).run(out, err);
    }

    /** How long a running job may take to store what waits for it. */
    static Duration patience(Settings settings) {
        return settings.checkpointInterval().multipliedBy(4).plusSeconds(10);
    }

    private boolean repairs() {
        return mode != Mode.CHECK;
    }

    /** Prints the findings, and returns whether the stored results are right. */
    public boolean run(PrintWriter out, PrintWriter err) {
        return new Verification(AppliedSettings.completed(settings), range, mode).runCompleted(out, err);
    }

    private boolean runCompleted(PrintWriter out, PrintWriter err) {
        Findings findings = new Findings();
        Map<String, Generation> incompleteAtStart = Database.with(settings.postgres(), connection -> {
            PinnedSettings.check(connection, settings);
            if (settings.sensorsEnabled()) {
                PinnedSettings.refuseAny(WindowTables.conflicts(connection, settings.sensors()));
            }
            PinnedSettings.refuseAny(DwdPreconditions.problems(connection, settings));
            if (repairs()) {
                PinnedSettings.claim(connection, settings);
            }
            return incompleteTopics(connection);
        });
        if (repairs() && !settings.dwd().isEmpty()) {
            if (range.equals(Range.ALL)
                    && incompleteAtStart.containsKey(settings.orders().lateTopic())) {
                err.println(
                        "The orders' late topic was replaced or has lost records, so the DWD topics are published again first.");
                DwdCheck.scheduleRepublishing(settings);
            }
            DwdCheck.fill(settings, mode == Mode.REPAIR_ACCEPTING_LOSS);
        }

        for (Job job : CatchUp.briefly(settings, patience(settings))) {
            findings.stalled("The " + job.word() + " job is not running, and records wait for it.");
        }
        Database.with(settings.postgres(), connection -> {
            connection.setNetworkTimeout(Runnable::run, 0);
            TimePartitions.holdAll(connection);
            Horizons horizons = Catalog.holdHorizons(connection);
            Sql.update(connection, "set timezone = 'UTC'; set work_mem = '128MB'; set jit = off");
            try (Topics topics = new Topics(settings.kafka());
                    TopicReader reader = new TopicReader(settings.kafka())) {
                DerivedCheck derived = new DerivedCheck(connection, settings, findings, topics);
                connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                connection.setAutoCommit(false);
                // The snapshot comes before any record is read from Kafka, so whatever it holds has been read by the
                // end.
                Catalog.pipelineId(connection);
                derived.resume();
                DeadLetterCheck letters =
                        new DeadLetterCheck(connection, range.startingAt(horizons.orders()), range.equals(Range.ALL));
                EarlierSettings earlier = new EarlierSettings(connection, settings, mode == Mode.REPAIR_ACCEPTING_LOSS);
                DwdCheck dwd = new DwdCheck(connection, settings, findings);
                dwd.readTopics(topics, reader);
                compare(
                        connection,
                        new Replay(connection, settings, topics, reader, letters, earlier, err),
                        dwd,
                        horizons,
                        findings,
                        derived);
                if (repairs() && range.equals(Range.ALL) && !findings.isStalled()) {
                    dwd.markRepaired();
                    KeptSince.markRepaired(connection);
                    if (findings.isMended()) {
                        earlier.markRepaired();
                        markComplete(connection, findings, incompleteAtStart);
                    }
                    connection.commit();
                }
                OutputTopics.problems(connection, topics, settings).forEach(findings::note);
                DwdLayout.gaps(connection, settings).forEach(findings::stalled);
            }
            return findings;
        });
        return findings.print(out, repairs());
    }

    private void compare(
            Connection connection,
            Replay replay,
            DwdCheck dwd,
            Horizons horizons,
            Findings findings,
            DerivedCheck derived)
            throws SQLException {
        if (horizons.orders() != Times.NONE) {
            findings.note("The check starts at the horizon, " + Times.iso(horizons.orders()) + ".");
        }
        if (horizons.windows() > horizons.orders()) {
            findings.note("Windows are checked from their horizon, " + Times.iso(horizons.windows()) + ".");
        }
        WindowCheck windows = new WindowCheck(connection, settings, findings, replay);
        boolean repeatable = settings.sensorsEnabled() && settings.sensors().time() != SensorSettings.Time.PROCESSING;
        if (repeatable) {
            windows.compare(range, horizons.windows());
        } else if (settings.sensorsEnabled()) {
            windows.skip();
        }
        derived.compare(replay.reader(), range);
        dwd.compare(replay, range, horizons.orders());
        replay.letters().compare(findings);
        connection.commit();
        if (repairs()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            if (repeatable) {
                windows.repair();
            }
            derived.repair();
            dwd.repair();
            replay.letters().repair(findings);
        }
    }

    /** The topics that the jobs write and that are marked as incomplete, by name. */
    private Map<String, Generation> incompleteTopics(Connection connection) throws SQLException {
        Map<String, Generation> byName = new LinkedHashMap<>();
        for (String name : OutputTopics.names(settings)) {
            Generations.newest(connection, name)
                    .filter(Generation::incomplete)
                    .ifPresent(generation -> byName.put(name, generation));
        }
        return byName;
    }

    /**
     * Records that the repair has made up for what each incomplete topic lacked. A topic stays incomplete if rows from before its loss were
     * passed over. A late topic also stays so if it has lost records since the repair began, or if its job still writes to an earlier one.
     */
    private void markComplete(Connection connection, Findings findings, Map<String, Generation> incompleteAtStart)
            throws SQLException {
        for (Map.Entry<String, Generation> topic : incompleteTopics(connection).entrySet()) {
            String name = topic.getKey();
            Generation generation = topic.getValue();
            Optional<String> earlierTopic = LateTopicSwitch.earlierTopic(connection, settings, name);
            if (earlierTopic.isPresent()) {
                Job writer = name.equals(settings.sensors().lateTopic()) ? Job.SENSORS : Job.ORDERS;
                findings.stalled("The " + writer.word() + " job was last submitted with the late topic "
                        + earlierTopic.get() + "; submit it with " + name + ", and repair again.");
            } else if (settings.lateTopics().contains(name) && !generation.equals(incompleteAtStart.get(name))) {
                findings.stalled(name + " has lost records since this repair began; repair again.");
            } else if (findings.oldestPending() <= generation.incompleteSince()) {
                findings.stalled(
                        "Rows from before " + name
                                + " was replaced are still changing, and were not compared; repair again once the jobs have caught up.");
            } else {
                Generations.setIncomplete(connection, generation, false);
                findings.note(name
                        + " counts as complete again. Rows that could not be compared may still lack what it lost.");
            }
        }
    }
}
