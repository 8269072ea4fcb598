package io.lowwater.cli.setup;

import io.lowwater.LowwaterException;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.core.Notice;
import io.lowwater.orders.Join;
import io.lowwater.orders.JoinTables;
import io.lowwater.orders.relations.Relations;
import io.lowwater.orders.relations.TopicFields;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.TimePartitions;
import io.lowwater.progress.ReaderHealth;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Brings the DWD layer's relations into line with the settings, and rebuilds the joins whose bounds have changed. */
public final class DwdSetup {
    private DwdSetup() {}

    /** Returns what it did. While a job that writes the joins is running, their bounds stay as they are. */
    public static List<Notice> prepare(Settings settings, PrintWriter err) {
        return Database.with(settings.postgres(), connection -> {
            connection.setNetworkTimeout(Runnable::run, 0);
            List<Notice> done = new ArrayList<>(Relations.prepare(connection, settings));
            refuseToLiftBoundsUnasked(connection, settings);
            for (Join join : Join.all(settings)) {
                JoinTables tables = new JoinTables(connection, join);
                if (TopicFields.isOutdated(connection, settings, join) && tables.hasOtherFields()) {
                    done.add(Notice.warning(
                            "the other fields that " + join.settings().topic()
                                    + " carries change to those that keep lists, and the reconciler publishes the stored rows again. For all fields, set "
                                    + join.sides().stream()
                                            .map(side -> side.stream().prefix() + ".keep")
                                            .collect(Collectors.joining(" and "))
                                    + " to [\"*\"]."));
                }
                if (tables.needsRebuild() && !isBeingWritten(connection, settings)) {
                    long orders = rebuild(tables, settings, err);
                    done.add(Notice.change("Rebuilt " + join.settings().relation() + " with its new bounds, for "
                            + Text.count(orders, join.isDeclared() ? "key" : "order") + "."));
                }
            }
            return done;
        });
    }

    /** A rebuild adds pairs to the stored results, so it must be the user's choice, and not the effect of a default. */
    private static void refuseToLiftBoundsUnasked(Connection connection, Settings settings) throws SQLException {
        Map<String, String> lifted = new TreeMap<>();
        for (Join join : Join.all(settings)) {
            lifted.putAll(new JoinTables(connection, join).boundsLiftedByDefault());
        }
        if (!lifted.isEmpty()) {
            throw new LowwaterException(
                    "change data is joined without bounds by default, but the stored rows were made with "
                            + lifted.entrySet().stream().map(Object::toString).collect(Collectors.joining(", "))
                            + "; to add the pairs that those bounds left out, set each to unbounded, stop the orders job and the reconciler, "
                            + "and run this again; to keep the rows as they are, set each to that value");
        }
    }

    private static boolean isBeingWritten(Connection connection, Settings settings) throws SQLException {
        for (String topic : Stream.concat(
                        settings.dwd().sourceTopics().stream(),
                        Stream.of(settings.orders().lateTopic()))
                .toList()) {
            if (ReaderHealth.isBeingRead(connection, topic)) {
                return true;
            }
        }
        return false;
    }

    private static long rebuild(JoinTables tables, Settings settings, PrintWriter err) throws SQLException {
        Connection connection = tables.connection();
        long orders = tables.orders();
        try (Progress progress =
                Progress.ofCount(err, "Rebuilding " + tables.join().settings().relation(), orders)) {
            connection.setAutoCommit(false);
            // This keeps out `prune`, `verify` and a second `init`.
            TimePartitions.exclusively(connection, locked -> {
                tables.rebuild(settings, progress::update);
                return tables;
            });
            connection.setAutoCommit(true);
        }
        return orders;
    }
}
