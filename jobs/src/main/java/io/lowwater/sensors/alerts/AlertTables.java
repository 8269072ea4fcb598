package io.lowwater.sensors.alerts;

import io.lowwater.config.AlertRule;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Privileges;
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
    /** What the reconciler does to these tables. */
    public static final List<Privileges> PRIVILEGES = List.of(
            new Privileges("alert_rows", "select, insert, update, delete"),
            new Privileges("pruned_spells", "select, insert, update, delete"),
            new Privileges("silence_checks", "select, insert, update, delete"),
            new Privileges("pruned_sensors", "select"));

    private AlertTables() {}

    /**
     * Deletes the alerts of a rule that no scan under its successor would replace. Alerts that ended before the first stored window stay as the old
     * rule found them, since their windows are gone.
     *
     * @param successor the rule that has the same name now, if any
     */
    public static void retire(Connection connection, AlertRule old, @Nullable AlertRule successor) throws SQLException {
        String[] sensors = successor != null && successor.getClass() == old.getClass()
                ? successor.sensors().asLikePatterns()
                : new String[0];
        for (AlertRows rows : List.of(AlertRows.ALERTS, AlertRows.PRUNED_SPELLS)) {
            Sql.update(
                    connection,
                    "delete from " + rows.table() + " where rule = ? and not sensor_id like any (?)",
                    old.name(),
                    sensors);
        }
        if (old instanceof AlertRule.Threshold before
                && successor instanceof AlertRule.Threshold now
                && !before.findsSameSpells(now)) {
            Sql.update(connection, """
                    with spells as (delete from pruned_spells where rule = ? returning sensor_id, rule, started_at)
                    delete from alert_rows where (sensor_id, rule, started_at) in (table spells)""", old.name());
        }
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
        AlertRows.ALERTS.readAll(connection, visitor);
    }

    /** The alert with this key, if it is stored. */
    public static Optional<Alert> find(Connection connection, String sensorId, String rule, long startedAt)
            throws SQLException {
        List<Alert> found = new ArrayList<>();
        AlertRows.ALERTS.read(
                connection,
                List.of(new AlertRows.Selection(sensorId, rule, startedAt, startedAt + 1)),
                (alert, index) -> found.add(alert));
        return found.stream().findAny();
    }
}
