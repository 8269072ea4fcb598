package io.lowwater.cli.alerts;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.postgres.Sql;
import io.lowwater.sensors.alerts.AlertClock;
import io.lowwater.sensors.alerts.AlertUpdate;
import io.lowwater.sensors.alerts.AlertWork;
import io.lowwater.sensors.alerts.RuleHistory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Counts the rows that PostgreSQL reads, which shows how a cost grows without timing anything. */
class AlertCostIT {
    private static final long START = (System.currentTimeMillis() / 3_600_000 - 10) * 3_600_000;

    @Test
    void verifyReadsRowsInProportionToTheFleet() throws Exception {
        try (AlertRig rig = new AlertRig("sensors.alerts.warm.above=8", "sensors.alerts.quiet.silent-for=1h")) {
            List<Long> rowsRead = new ArrayList<>();
            int sensors = 0;
            for (int fleet : new int[] {300, 1500}) {
                for (; sensors < fleet; sensors++) {
                    rig.add("s" + sensors, START - 7_200_000, 10).add("s" + sensors, START, 4);
                }
                rig.derive();
                rowsRead.add(rig.rowsReadByVerify());
            }

            assertThat(rig.pipeline.rows("select distinct rule, sensor_id from sensor_alerts"))
                    .hasSize(3000);
            assertThat(rowsRead.get(1)).isPositive().isLessThan(7 * rowsRead.get(0));
        }
    }

    @Test
    void lateReadingsInALongExcursionReadNoMoreThanInAShortOne() throws Exception {
        try (AlertRig rig = new AlertRig("sensors.alerts.warm.above=8")) {
            Map<String, Long> rowsRead = new HashMap<>();
            for (int days : new int[] {3, 300}) {
                String sensor = "s" + days;
                long length = Duration.ofDays(days).toMillis();
                for (long back = 0; back < length; back += 1_800_000) {
                    rig.add(sensor, START - back, 10 + (int) (back / 1_800_000 % 997));
                }
                rig.derive();
                for (int late = 1; late <= 8; late++) {
                    rig.add(sensor, START - length * late / 9 + 1000, late % 2 == 0 ? 4 : 2000);
                }
                rig.write();
                AlertWork.lockInSnapshot(rig.connection);
                String fetched =
                        "select sum(pg_stat_get_xact_tuples_returned(indexrelid)) from pg_index where indrelid::regclass::text ~ 'reading_chunks|block_extremes|alert_rows'";
                long before = Sql.number(rig.connection, fetched);
                AlertClock clock = AlertClock.read(rig.connection);
                AlertUpdate.run(
                        rig.connection,
                        RuleHistory.read(rig.connection),
                        clock,
                        AlertWork.take(rig.connection, clock).changes());
                rowsRead.put(sensor, Sql.number(rig.connection, fetched) - before);
                rig.connection.commit();
            }

            // The long one has 7,200 chunks, a hundred times as many as the short one.
            assertThat(rowsRead.get("s300")).isPositive().isLessThan(5 * rowsRead.get("s3"));
            assertThat(rig.pipeline.rows("select from sensor_alerts")).hasSize(10);
            rig.expected().assertStored();
        }
    }
}
