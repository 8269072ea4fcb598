package io.lowwater.cli.status;

import io.lowwater.cli.term.Text;
import io.lowwater.config.DerivedSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.retention.EnforceRetention;
import io.lowwater.sensors.alerts.SilenceChecks;
import io.lowwater.sensors.derived.AppliedSettings;
import io.lowwater.sensors.derived.WorkQueue;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** What {@code status} has to say of the rollups, the alerts, their topics and retention. */
record DerivedHealth(List<String> problems, List<String> notes) {
    static DerivedHealth take(Connection connection, Settings settings) throws SQLException {
        DerivedHealth health = new DerivedHealth(new ArrayList<>(), new ArrayList<>());
        AppliedSettings.mismatch(connection, settings).ifPresent(health.problems::add);
        DerivedSettings applied = AppliedSettings.read(connection);
        if (applied.isOn()) {
            health.checkQueue(connection, Diagnosis.patience(settings));
        }
        if (!applied.rules().isEmpty()) {
            health.checkAlerts(connection, applied, Diagnosis.patience(settings));
        }
        Catalog.retentionFailure(connection)
                .filter(failure -> settings.retention().isOn())
                .ifPresent(failure -> health.problems.add(
                        "Retention fails, and is tried again until that is mended: " + failure + "."));
        if (settings.retention().isOn() && EnforceRetention.isDue(connection, settings, System.currentTimeMillis())) {
            health.notes.add(
                    "Retention has rows to remove. The reconciler does that if it runs with these retention settings, once no `lowwater verify` "
                            + "or other long query reads the tables.");
        }
        return health;
    }

    private void checkQueue(Connection connection, long patience) throws SQLException {
        long rebuilds = WorkQueue.sensorsToRebuild(connection);
        long waited = WorkQueue.waitingFor(connection);
        if (rebuilds > 0) {
            problems.add("Rollups, alerts or the topic of windows are being built from the stored windows; "
                    + Text.count(rebuilds, "sensor") + " to go.");
        }
        if (waited > patience) {
            problems.add(
                    "Rollups, alerts and the topic of windows are behind: changed windows have waited for the reconciler for "
                            + Text.elapsed(Duration.ofMillis(waited)) + ".");
        }
    }

    private void checkAlerts(Connection connection, DerivedSettings applied, long patience) throws SQLException {
        List<String> ongoing = Sql.list(
                connection,
                "select rule, count(*) from sensor_alerts where ongoing group by 1 order by 1",
                row -> Text.count(row.getLong(2)) + " " + row.getString(1));
        notes.add(ongoing.isEmpty() ? "No alert is ongoing." : "Ongoing alerts: " + String.join(", ", ongoing) + ".");
        long present = applied.hasSilenceRule()
                ? Math.max(SilenceChecks.present(connection), AppliedSettings.appliedAt(connection))
                : Times.NONE;
        if (present != Times.NONE
                && Sql.number(connection, "select to_millis(clock_timestamp())") - present > 2 * patience) {
            problems.add("No sensor that fell silent after " + Times.iso(present)
                    + " has an alert, since the jobs have not caught up with Kafka since then.");
        }
    }
}
