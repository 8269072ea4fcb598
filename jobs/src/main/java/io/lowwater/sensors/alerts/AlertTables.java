package io.lowwater.sensors.alerts;

import io.lowwater.config.AlertRule;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a change of the rules, retention and the commands do to the tables of alerts. */
public final class AlertTables {
    private static final String ORPHANED = "rule = ? and not sensor_id like any (?)";

    /** An ongoing silence can always be found again. */
    private static final String PRUNED = "started_at < from_millis(?) and ended_at is not null";

    private AlertTables() {}

    /** Whether {@link #retire} would delete an alert that cannot be found again, because its windows are pruned. */
    public static boolean wouldLoseHistory(Connection connection, AlertRule old, @Nullable AlertRule successor)
            throws SQLException {
        return Sql.exists(
                connection,
                "select from alert_rows where raised and " + ORPHANED + " and " + PRUNED,
                old.name(),
                keptSensors(old, successor),
                Sql.atLeastEarliest(Catalog.windowsFrom(connection)));
    }

    /** Deletes the alerts that {@link #wouldLoseHistory} looks for. */
    public static void discardHistory(Connection connection, AlertRule old, @Nullable AlertRule successor)
            throws SQLException {
        Sql.update(
                connection,
                "delete from alert_rows where " + ORPHANED + " and " + PRUNED,
                old.name(),
                keptSensors(old, successor),
                Sql.atLeastEarliest(Catalog.windowsFrom(connection)));
    }

    /**
     * Deletes the alerts of a rule that no scan under its successor would replace. Spells that ended before the first stored window stay as the old
     * rule found them, since their windows are gone.
     *
     * @param successor the rule that has the same name now, if any
     */
    public static void retire(Connection connection, AlertRule old, @Nullable AlertRule successor) throws SQLException {
        for (AlertRows rows : List.of(AlertRows.ALERTS, AlertRows.PRUNED_SPELLS)) {
            Sql.update(
                    connection,
                    "delete from " + rows.table() + " where " + ORPHANED,
                    old.name(),
                    keptSensors(old, successor));
        }
        if (old instanceof AlertRule.Threshold before
                && successor instanceof AlertRule.Threshold now
                && !before.findsSameSpells(now)) {
            // A spell that was under way there is cut off at the last pruned window, and no longer counts as ongoing.
            Sql.update(connection, """
        with spells as (delete from pruned_spells where rule = ? returning *)
        update alert_rows a
        set (ended_at, extreme_value, extreme_at, ongoing) = (s.ended_at, s.extreme_value, s.extreme_at, false),
            raised = to_millis(s.ended_at) - to_millis(s.started_at) >= ?
        from spells s where (a.sensor_id, a.rule, a.started_at) = (s.sensor_id, s.rule, s.started_at)""", old.name(), before.heldFor());
        }
    }

    private static String[] keptSensors(AlertRule old, @Nullable AlertRule successor) {
        return successor != null && successor.getClass() == old.getClass()
                ? successor.sensors().asLikePatterns()
                : new String[0];
    }

    /** Deletes the alerts that ended before the time, and to which no stored window can add. Returns their number. */
    public static long prune(Connection connection, long time) throws SQLException {
        return Sql.update(connection, """
                delete from alert_rows a
                where ended_at < from_millis(?)
                  and not exists (select from pruned_spells p where (p.sensor_id, p.rule, p.started_at) = (a.sensor_id, a.rule, a.started_at))""", Sql.atLeastEarliest(Math.min(time, Catalog.windowsFrom(connection))));
    }

    /** Streams every stored alert. It needs a transaction. */
    public static void each(Connection connection, Consumer<Alert> visitor) throws SQLException {
        AlertRows.ALERTS.readRaised(connection, visitor);
    }

    /** The alert with this key, if it is stored. */
    public static Optional<Alert> find(Connection connection, String sensorId, String rule, long startedAt)
            throws SQLException {
        List<Alert> found = new ArrayList<>();
        AlertRows.ALERTS.read(
                connection,
                List.of(new AlertRows.Selection(sensorId, rule, startedAt, startedAt + 1)),
                (alert, index) -> found.add(alert));
        return found.stream().filter(Alert::raised).findAny();
    }
}
