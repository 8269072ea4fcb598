package io.lowwater.cli.setup;

import io.lowwater.LowwaterException;
import io.lowwater.cli.term.Progress;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Notice;
import io.lowwater.core.Pause;
import io.lowwater.dwd.join.KeyTable;
import io.lowwater.dwd.layout.JoinLayouts;
import io.lowwater.dwd.upgrade.Upgrade;
import io.lowwater.dwd.views.Relations;
import io.lowwater.dwd.views.StoredRelation;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.ReaderHealth;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Brings the DWD layer's relations into line with the settings, and moves what an earlier release stored into them. */
public final class DwdSetup {
    private static final Duration POLL = Duration.ofMillis(100);

    private DwdSetup() {}

    /** Returns what it did. */
    public static List<Notice> prepare(Settings settings, PrintWriter err) {
        return Database.with(settings.postgres(), connection -> {
            connection.setNetworkTimeout(Runnable::run, 0);
            Upgrade upgrade = new Upgrade(connection, settings);
            for (JoinLayouts join : JoinLayouts.all(settings.dwd())) {
                PinnedSettings.refuseAny(join.conflicts(connection));
            }
            refuseToLiftBoundsUnasked(connection, settings, upgrade);
            List<Notice> done = new ArrayList<>(upgrade(connection, settings, upgrade, err));
            done.addAll(Relations.prepare(connection, settings));
            for (JoinSettings join : settings.dwd().joins()) {
                PinnedSettings.set(connection, join.asSettings());
            }
            return done;
        });
    }

    private static List<Notice> upgrade(Connection connection, Settings settings, Upgrade upgrade, PrintWriter err)
            throws SQLException {
        boolean endsJob = !upgrade.unfinished().isEmpty() && isOrdersJobRunning(connection, settings);
        Map<String, Progress> bars = new HashMap<>();
        List<Notice> done;
        try {
            done = new ArrayList<>(upgrade.run((stream, rows, total) -> {
                if (!bars.containsKey(stream.name())) {
                    bars.values().forEach(Progress::close);
                    bars.clear();
                }
                bars.computeIfAbsent(stream.name(), name -> Progress.ofCount(err, "Moving " + name, total))
                        .update(rows);
            }));
        } finally {
            bars.values().forEach(Progress::close);
        }
        if (endsJob) {
            // A job that fails while it is being stopped would make the next step of an upgrade fail too.
            long deadline = System.nanoTime()
                    + settings.checkpointInterval().multipliedBy(4).toNanos();
            while (isOrdersJobRunning(connection, settings) && deadline - System.nanoTime() > 0) {
                Pause.of(POLL);
            }
            done.add(
                    Notice.change(
                            "The orders job of the earlier release cannot write any more, and its input waits in Kafka. Upgrade the jobs now."));
        }
        return done;
    }

    /** Wider bounds add pairs to the stored results, so they must be the user's choice, and not the effect of a default. */
    private static void refuseToLiftBoundsUnasked(Connection connection, Settings settings, Upgrade upgrade)
            throws SQLException {
        Map<String, String> lifted = new TreeMap<>();
        for (JoinSettings join : settings.dwd().joins()) {
            String keys = new KeyTable(join.relation()).name();
            boolean hasRows = upgrade.hasRows(join)
                    || (StoredRelation.read(connection, keys).exists()
                            && Sql.exists(connection, "select from " + keys));
            for (String key : hasRows ? join.unboundedByDefault() : List.<String>of()) {
                PinnedSettings.recorded(connection, key)
                        .filter(stored -> !stored.equals(join.asSettings().get(key)))
                        .ifPresent(stored -> lifted.put(key, stored));
            }
        }
        if (!lifted.isEmpty()) {
            throw new LowwaterException(
                    "change data is joined without bounds by default, but the stored rows were made with "
                            + lifted.entrySet().stream().map(Object::toString).collect(Collectors.joining(", "))
                            + "; to add the pairs that those bounds left out, set each to unbounded and run this again; to keep the rows as they are, set each to that value");
        }
    }

    private static boolean isOrdersJobRunning(Connection connection, Settings settings) throws SQLException {
        for (String topic : settings.dwd().sourceTopics()) {
            if (ReaderHealth.isBeingRead(connection, topic)) {
                return true;
            }
        }
        return false;
    }
}
