package io.lowwater.cli.derived;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.setup.Setup;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Services;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import io.lowwater.retention.EnforceRetention;
import java.nio.file.Files;
import java.sql.Connection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

class RetentionIT {
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final long TODAY = System.currentTimeMillis() / DAY * DAY;
    private static final String DAYS =
            "select distinct (to_millis(%s) - " + TODAY + ") / " + DAY + " from %s order by 1";

    @Test
    @Tag("ci")
    @ResourceLock(Services.ROLES)
    void theReconcilerRemovesOldResultsUnderItsOwnRolesAndKeepsWhatOutlivesThem() throws Exception {
        try (Pipeline pipeline = Pipeline.with(
                        "sensors.keep-readings=true", "sensors.rollups=hour,day", "sensors.alerts.quiet.silent-for=2d")
                .start(Job.values())) {
            pipeline.readings(
                    reading("gone", -90), reading("a", -20), reading("a", -8), reading("a", -1), reading("a", 0));
            pipeline.send(
                    pipeline.topic(StreamDeclaration.ORDERS),
                    "{'order_id':'old','ts':" + (TODAY - 40 * DAY) + "}",
                    "{'order_id':'new','ts':" + TODAY + "}");
            pipeline.await().awaitWatermark("sensors", (TODAY - DAY) / 1000).stop(Job.RECONCILE);

            String role = pipeline.settings().name() + "_flink";
            String owner = "postgres.user=" + pipeline.settings().postgres().user();
            String password = "postgres.password="
                    + pipeline.settings().postgres().password().reveal();
            pipeline.execute(Files.readString(Cli.ROOT.resolve("sql/roles.sql")) + "create role " + role
                    + " login password 'x' in role lowwater_writer");
            pipeline.set(
                    "retention.readings=5d",
                    "retention.windows=15d",
                    "retention.rollups=50d",
                    "retention.orders=30d",
                    "postgres.user=" + role,
                    "postgres.password=x");
            assertThat(pipeline.cli("check").exits(1).toString()).contains("execute on drop_partitions");
            pipeline.set(owner, password).execute("grant lowwater_pruner to " + role);
            pipeline.set("postgres.user=" + role, "postgres.password=x")
                    .cli("check")
                    .ok();
            pipeline.start(Job.RECONCILE).set(owner, password);
            eventually().until(() -> !pipeline.await().cli("status").out().contains("Retention has rows"));

            assertThat(pipeline.rows(DAYS.formatted("ts", "kept_values"))).containsExactly("-1", "0");
            assertThat(pipeline.rows(DAYS.formatted("window_start", "measure_windows")))
                    .containsExactly("-8", "-1", "0");
            assertThat(pipeline.rows(DAYS.formatted("period_start", "sensor_rollups")))
                    .containsExactly("-20", "-8", "-1", "0");
            assertThat(pipeline.rows("select order_id from dwd_payment_outer")).containsExactly("new");
            assertThat(pipeline.rows("select ongoing from sensor_alerts where sensor_id = 'gone'"))
                    .containsExactly("t");

            pipeline.readings(reading("a", -9), reading("a", -3), reading("gone", -2))
                    .await();
            assertThat(pipeline.rows("select reason from dead_letters")).containsExactly("behind_horizon");
            assertThat(pipeline.rows(
                            "select ended_at - started_at from sensor_alerts where sensor_id = 'gone' and not ongoing"))
                    .containsExactly("88 days");
            assertThat(pipeline.cli(
                                    "withdraw",
                                    "readings",
                                    "a",
                                    "--from=" + (TODAY - 8 * DAY),
                                    "--to=" + TODAY,
                                    "--reason=x")
                            .exits(1)
                            .err())
                    .contains("can no longer change");
            pipeline.cli("verify").verifiedRows();

            pipeline.stop(Job.RECONCILE);
            assertThat(pipeline.set("sensors.rollups=day").cli("check").exits(1).toString())
                    .contains("--discard-history");
            pipeline.cli("init", "--discard-history").ok();
            assertThat(pipeline.start(Job.RECONCILE).await().rows(DAYS.formatted("period_start", "sensor_rollups")))
                    .containsExactly("-20", "-8", "-3", "-2", "-1", "0");
        }
    }

    @Test
    void aDayGoesAsAPartitionAndAStrayTimeMakesNone() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors("retention.windows=10d");
                Connection connection = Database.connect(pipeline.settings().postgres())) {
            Database.prepareForWriting(connection, pipeline.settings().postgres());
            EnforceRetention retention = new EnforceRetention(pipeline.settings());
            retention.enforce(connection, TODAY);
            EditedWindows windows = new EditedWindows(pipeline, connection);
            for (long day : new long[] {-300_000, -10, -9, -8, 0, 3, 300_000}) {
                windows.put("a", TODAY + day * DAY, 1, null);
            }
            windows.expireBefore(TODAY);
            connection.commit();
            String partitions = "select tableoid::regclass from window_rows order by window_start";
            List<String> before = pipeline.rows(partitions);
            assertThat(pipeline.rows("select count(*) from time_partitions where parent = 'window_rows'"))
                    .containsExactly("14");

            assertThat(retention.enforce(connection, TODAY + 2 * DAY)).isTrue();

            assertThat(pipeline.rows(DAYS.formatted("window_start", "measure_windows")))
                    .containsExactly("-8", "0", "3", "300000");
            assertThat(before.subList(0, 3)).allSatisfy(name -> assertThat(pipeline.rows("select to_regclass(?)", name))
                    .containsExactly("null"));
            assertThat(pipeline.rows(partitions)).doesNotHaveDuplicates().startsWith(before.get(3), before.get(4));
            assertThat(retention.enforce(connection, TODAY + 2 * DAY + 1)).isFalse();
        }
    }

    @Test
    void pruneTakesNoRowWithTheSameAddressFromAnotherPartitionAndWaitsForNoLongQuery() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors("retention.windows=10d");
                Connection connection = Database.connect(pipeline.settings().postgres())) {
            connection.setAutoCommit(false);
            new EnforceRetention(pipeline.settings()).enforce(connection, TODAY);
            EditedWindows windows = new EditedWindows(pipeline, connection);
            for (long day = -5; day <= -1; day++) {
                windows.put("a", TODAY + day * DAY, 1, null);
            }
            windows.expireBefore(TODAY);
            connection.commit();
            assertThat(pipeline.rows("select distinct ctid from window_rows")).hasSize(1);
            String before = "--before=" + (TODAY - 4 * DAY + 60_000);

            Sql.number(connection, "select count(*) from measure_windows");
            assertThat(pipeline.cli("prune", before).exits(1).err()).contains("try again once that has ended");
            connection.commit();
            assertThat(pipeline.cli("prune", before).ok().out()).containsPattern("sensor_windows +2");

            assertThat(pipeline.rows(DAYS.formatted("window_start", "measure_windows")))
                    .containsExactly("-3", "-2", "-1");
        }
    }

    @Test
    void neitherTheMigrationNorTheFirstCutRewritesAReleasedTable() throws Exception {
        Map<String, String> given = new HashMap<>(Services.settings());
        given.putAll(Map.of("postgres.schema", "released", "retention.windows", "10d"));
        Settings settings = Settings.of(given);
        Flyway.configure()
                .dataSource(
                        settings.postgres().url().reveal(),
                        settings.postgres().user(),
                        settings.postgres().password().reveal())
                .locations("classpath:io/lowwater/migrations")
                .schemas("released")
                .table("lowwater_migrations")
                .target("3")
                .load()
                .migrate();
        try (Connection connection = Database.connect(settings.postgres())) {
            Sql.update(connection, """
                    insert into window_rows (sensor_id, window_start, window_end, min_temperature, min_at, max_temperature, readings)
                    select 's' || n, now() - interval '1 day', now(), 1, now(), 1, 1 from generate_series(1, 1000) n;
                    create role released_writer; grant insert on window_rows to released_writer;
                    create view users_own as select * from window_rows""");
            String files =
                    "select string_agg(distinct pg_relation_filenode(tableoid) || ' ' || xmin, ',') from window_rows";
            String indexes =
                    "select string_agg(pg_relation_filenode(indexrelid)::text, ',' order by indexrelid) from pg_index where pg_get_expr(indpred, indrelid) is distinct from 'recounted' and indrelid = (select min(tableoid) from window_rows)";
            List<String> before = List.of(
                    Sql.one(connection, files, row -> row.getString(1)),
                    Sql.one(connection, indexes, row -> row.getString(1)));

            Setup.migrate(settings);
            connection.setAutoCommit(false);
            new EnforceRetention(settings).enforce(connection, System.currentTimeMillis());

            assertThat(before)
                    .containsExactly(
                            Sql.one(connection, files, row -> row.getString(1)),
                            Sql.one(connection, indexes, row -> row.getString(1)));
            assertThat(Sql.exists(
                            connection, "select where has_table_privilege('released_writer', 'window_rows', 'insert')"))
                    .isTrue();
            Sql.update(
                    connection,
                    "update window_rows set window_start = now() + interval '1 day' where sensor_id = 's1'");
            assertThat(Sql.number(connection, "select count(distinct tableoid) from window_rows"))
                    .isEqualTo(2);
            assertThat(Sql.number(connection, "select count(*) from users_own")).isEqualTo(1000);
        }
    }

    @Test
    void aFailureOfRetentionIsReportedAndStopsNothingElse() {
        try (Pipeline pipeline = Pipeline.ofSensors("retention.windows=10d")) {
            pipeline.execute("create materialized view in_the_way as select * from window_rows_0");
            pipeline.start(Job.SENSORS, Job.RECONCILE)
                    .readings(reading("a", -30), reading("a", 0))
                    .await();
            eventually().untilAsserted(() -> assertThat(pipeline.cli("status").out())
                    .contains("Retention fails", "other objects depend on it"));
            pipeline.readings(reading("b", -3)).await();

            pipeline.execute("drop materialized view in_the_way");
            eventually().untilAsserted(() -> pipeline.cli("status").ok());
            assertThat(pipeline.rows(DAYS.formatted("window_start", "measure_windows")))
                    .containsExactly("-3", "0");
        }
    }

    @Test
    void withTheSensorsSwitchedOffRetentionGoesByTheShapeOfTheStoredWindows() {
        try (Pipeline pipeline = Pipeline.with("sensors.window.size=4d", "orders.payments.enabled=false")
                .start(Job.values())) {
            pipeline.readings(reading("a", -30), reading("a", -10), reading("a", 0))
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':1,'ts':" + (TODAY - 30 * DAY) + "}")
                    .await();
            Stream.of(Job.values()).forEach(pipeline::stop);

            pipeline.set(
                            "sensors.enabled=false",
                            "sensors.window.size=",
                            "retention.windows=10d",
                            "retention.orders=10d")
                    .start(Job.ORDERS, Job.RECONCILE);

            eventually().untilAsserted(() -> assertThat(pipeline.rows("table dwd_order_detail_outer"))
                    .isEmpty());
            assertThat(pipeline.rows("select to_millis(min_at) from sensor_windows order by 1"))
                    .containsExactly(Long.toString(TODAY - 10 * DAY), Long.toString(TODAY));
            pipeline.await().cli("status").ok();
        }
    }

    private static String reading(String sensor, long day) {
        return sensor + "," + (TODAY + day * DAY) / 1000 + ",1";
    }
}
