package io.lowwater.sensors.derived;

import io.lowwater.config.AlertRule;
import io.lowwater.config.CalendarPeriod;
import io.lowwater.config.DerivedSettings;
import io.lowwater.config.KafkaSettings;
import io.lowwater.config.Settings;
import io.lowwater.kafka.Topics;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Privileges;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.alerts.AlertTables;
import io.lowwater.sensors.rollups.Rollups;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The settings by which results are derived. The reconciler stores them as it is submitted, and whoever derives reads them from there. So two copies
 * of the job, or a command with another settings file, never undo each other's work.
 */
public final class AppliedSettings {
    /** What whoever derives results does to their tables. */
    public static final List<Privileges> PRIVILEGES = Stream.of(
                    List.of(
                            new Privileges("derived_settings", "insert, delete"),
                            new Privileges("derived_state", "select, update")),
                    Backlog.PRIVILEGES,
                    Rollups.PRIVILEGES,
                    AlertTables.PRIVILEGES)
            .flatMap(List::stream)
            .toList();

    private AppliedSettings() {}

    public static DerivedSettings read(Connection connection) throws SQLException {
        Map<String, String> stored = new HashMap<>();
        Sql.each(
                connection,
                "select key, value from derived_settings",
                row -> stored.put(row.getString(1), row.getString(2)));
        return DerivedSettings.parse(stored);
    }

    /** A sentence with the cure, if the settings ask for derived results and the reconciler was last submitted with others. */
    public static Optional<String> mismatch(Connection connection, Settings settings) throws SQLException {
        Map<String, String> wanted = settings.derived().asSettings();
        Map<String, String> applied =
                wanted.isEmpty() ? wanted : read(connection).asSettings();
        return Stream.concat(wanted.keySet().stream(), applied.keySet().stream())
                .filter(key -> !Objects.equals(wanted.get(key), applied.get(key)))
                .findFirst()
                .map(key -> "The reconciler was not submitted with these settings of "
                        + key.replaceFirst("(sensors\\.alerts\\.[^.]+).*", "$1") + "; restart it with them.");
    }

    /** What the reconciler's role needs in order to derive results, or to stop doing so. */
    public static List<Privileges> privileges(Connection connection, Settings settings) throws SQLException {
        if (!settings.derived().isOn() && !read(connection).isOn()) {
            return List.of();
        }
        return PRIVILEGES;
    }

    /** A message if {@link #apply} would refuse the settings. */
    public static List<String> conflicts(Connection connection, Settings settings) throws SQLException {
        DerivedSettings old = read(connection);
        List<CalendarPeriod> lost = lostPeriods(old, settings.derived());
        if (lost.isEmpty() || !Rollups.outlivesWindows(connection, lost)) {
            return List.of();
        }
        return List.of("these settings would delete rollups whose windows are pruned; go back to sensors.rollups "
                + old.rollups().stream().map(CalendarPeriod::word).toList() + " in the time-zone "
                + old.zone().getId().replaceFirst("^Z$", "UTC")
                + ", or give the rollups up with `lowwater init --discard-rollups`");
    }

    /**
     * Stores the settings, deletes what they no longer ask for, and asks for a rebuild of what they add or change. The connection must be in
     * auto-commit mode.
     *
     * @param discardsRollups whether rollups may go that cannot be computed again
     */
    public static void apply(Connection connection, Settings settings, boolean discardsRollups) throws SQLException {
        DerivedSettings now = settings.derived();
        if (read(connection).asSettings().equals(now.asSettings())) {
            return;
        }
        connection.setAutoCommit(false);
        // Each window is then either committed before the rebuild, or noted by the triggers.
        Catalog.excludeWriters(connection);
        DerivedSettings old = read(connection);
        if (!discardsRollups) {
            PinnedSettings.refuseAny(conflicts(connection, settings));
        }
        boolean rollups = applyRollups(connection, old, now);
        for (AlertRule rule : old.rules()) {
            AlertTables.retire(
                    connection,
                    rule,
                    now.rules().stream()
                            .filter(one -> one.name().equals(rule.name()))
                            .findAny()
                            .orElse(null));
        }
        Backlog.Rebuild rebuild = new Backlog.Rebuild(
                rollups,
                !old.rules().containsAll(now.rules()),
                now.resultTopic() != null && !now.resultTopic().equals(old.resultTopic()));
        if (!now.isOn()) {
            Backlog.clear(connection);
        } else if (rebuild.rollups() || rebuild.alerts() || rebuild.topic()) {
            Backlog.rebuild(connection, "table window_sensors", rebuild);
        }
        Map<String, String> entries = now.asSettings();
        Sql.update(
                connection,
                "delete from derived_settings; insert into derived_settings select * from unnest(?::text[], ?::text[])",
                entries.keySet().toArray(String[]::new),
                entries.values().toArray(String[]::new));
        connection.setAutoCommit(true);
        if (!old.rules().isEmpty() && now.rules().isEmpty()) {
            withdrawAll(connection, settings.kafka(), old.alertTopic());
        }
    }

    /** Returns whether rollups must be built. */
    private static boolean applyRollups(Connection connection, DerivedSettings old, DerivedSettings now)
            throws SQLException {
        List<CalendarPeriod> lost = lostPeriods(old, now);
        Rollups.discard(connection, lost);
        boolean fromScratch = !old.hasRollups() || lost.contains(CalendarPeriod.DAY);
        if (fromScratch) {
            Rollups.startAt(connection, Catalog.windowsFrom(connection));
        }
        return now.hasRollups() && (fromScratch || (now.hasHours() && !old.hasHours()));
    }

    private static List<CalendarPeriod> lostPeriods(DerivedSettings old, DerivedSettings now) {
        boolean sameCalendar = old.zone().getRules().equals(now.zone().getRules());
        return Rollups.kept(old).stream()
                .filter(period -> !sameCalendar || !Rollups.kept(now).contains(period))
                .toList();
    }

    /** No reconciler writes to the alert topic once the last rule is gone, so the tombstones of its alerts are sent from here. */
    private static void withdrawAll(Connection connection, KafkaSettings kafka, String topic) throws SQLException {
        try (Topics topics = new Topics(kafka);
                ResultWriter writer = new ResultWriter(kafka)) {
            if (topics.find(topic).isPresent()) {
                connection.setAutoCommit(false);
                writer.alignAlerts(connection, topic);
                writer.flush();
                connection.setAutoCommit(true);
            }
        }
    }
}
