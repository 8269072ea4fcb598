package io.lowwater.sensors.alerts;

import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/** The statements on a table of alerts. */
record AlertRows(String table) {
    static final AlertRows ALERTS = new AlertRows("alert_rows");

    /** For each sensor and rule, at most one: the spell that was under way at the sensor's last pruned window. */
    static final AlertRows PRUNED_SPELLS = new AlertRows("pruned_spells");

    private static final String COLUMNS =
            "sensor_id, rule, to_millis(started_at), to_millis(ended_at), ongoing, measure, extreme_value, to_millis(extreme_at), raised";

    /** One rule's alerts for one sensor that start from one time up to another. */
    record Selection(String sensorId, String rule, long from, long to) {}

    /** Gives the visitor each selection's alerts, with the selection's index. */
    void read(Connection connection, List<Selection> selections, ObjIntConsumer<Alert> visitor) throws SQLException {
        read(connection, selections, "offset 0", visitor);
    }

    /** Like {@link #read}, for the last alert of each selection. */
    void readLast(Connection connection, List<Selection> selections, ObjIntConsumer<Alert> visitor)
            throws SQLException {
        read(connection, selections, "order by started_at desc limit 1", visitor);
    }

    void readRaised(Connection connection, Consumer<Alert> visitor) throws SQLException {
        Sql.each(
                connection,
                "select " + COLUMNS + " from " + table + " where raised",
                row -> visitor.accept(alert(row)));
    }

    void save(Connection connection, List<Alert> alerts) throws SQLException {
        if (alerts.isEmpty()) {
            return;
        }
        Sql.update(
                connection,
                """
                insert into %s (sensor_id, rule, started_at, ended_at, ongoing, measure, extreme_value, extreme_at, raised)
                select id, rule, from_millis(start), from_millis(nullif(stop, ?)), ongoing = 1, nullif(measure, ''), nullif(value, 'NaN'),
                       from_millis(nullif(at, ?)), raised = 1
                from unnest(?::text[], ?::text[], ?::bigint[], ?::bigint[], ?::bigint[], ?::text[], ?::float8[], ?::bigint[], ?::bigint[])
                    as i (id, rule, start, stop, ongoing, measure, value, at, raised)
                on conflict (sensor_id, rule, started_at) do update
                set ended_at = excluded.ended_at, ongoing = excluded.ongoing, measure = excluded.measure,
                    extreme_value = excluded.extreme_value, extreme_at = excluded.extreme_at, raised = excluded.raised""".formatted(table),
                Times.NONE,
                Times.NONE,
                Sql.texts(alerts, Alert::sensorId),
                Sql.texts(alerts, Alert::rule),
                Sql.longs(alerts, Alert::startedAt),
                Sql.longs(alerts, Alert::endedAt),
                Sql.longs(alerts, alert -> alert.ongoing() ? 1 : 0),
                Sql.texts(alerts, alert -> extremeOrBlank(alert).measure()),
                Sql.doubles(alerts, alert -> extremeOrBlank(alert).value()),
                Sql.longs(alerts, alert -> extremeOrBlank(alert).windowStart()),
                Sql.longs(alerts, alert -> alert.raised() ? 1 : 0));
    }

    void delete(Connection connection, List<Alert> alerts) throws SQLException {
        if (!alerts.isEmpty()) {
            Sql.update(
                    connection,
                    "delete from " + table
                            + " a using unnest(?::text[], ?::text[], ?::bigint[]) as i (id, rule, start) "
                            + "where (a.sensor_id, a.rule, a.started_at) = (i.id, i.rule, from_millis(i.start))",
                    Sql.texts(alerts, Alert::sensorId),
                    Sql.texts(alerts, Alert::rule),
                    Sql.longs(alerts, Alert::startedAt));
        }
    }

    private void read(Connection connection, List<Selection> selections, String tail, ObjIntConsumer<Alert> visitor)
            throws SQLException {
        if (selections.isEmpty()) {
            return;
        }
        Sql.each(
                connection,
                """
                select %s, i.n from unnest(?::text[], ?::text[], ?::bigint[], ?::bigint[]) with ordinality as i (id, name, start, stop, n),
                lateral (select * from %s
                         where sensor_id = i.id and rule = i.name and started_at >= from_millis(i.start) and started_at < from_millis(i.stop) %s) a""".formatted(COLUMNS, table, tail),
                row -> visitor.accept(alert(row), row.getInt("n") - 1),
                Sql.texts(selections, Selection::sensorId),
                Sql.texts(selections, Selection::rule),
                Sql.longs(selections, one -> Sql.atLeastEarliest(one.from())),
                Sql.longs(selections, Selection::to));
    }

    private static Alert.Extreme extremeOrBlank(Alert alert) {
        return Objects.requireNonNullElse(alert.extreme(), new Alert.Extreme("", Double.NaN, Times.NONE));
    }

    private static Alert alert(ResultSet row) throws SQLException {
        String measure = row.getString(6);
        return new Alert(
                row.getString(1),
                row.getString(2),
                row.getLong(3),
                Sql.longOr(row, 4, Times.NONE),
                row.getBoolean(5),
                measure == null ? null : new Alert.Extreme(measure, row.getDouble(7), row.getLong(8)),
                row.getBoolean(9));
    }
}
