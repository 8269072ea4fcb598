package io.lowwater.cli;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Pruner;
import io.lowwater.sensors.store.WindowTables;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** At ten times the size, work must not grow faster than its answer. It is counted in pages and commits, and not timed. */
class GrowthIT {
    private static final String SENSORS = """
    insert into window_rows (sensor_id, window_start, window_end, min_temperature, min_at, max_temperature, readings, latest_at)
    select 's' || n, now(), now(), 1, now(), 1, 1, now() from generate_series(%d, %d) n""";

    @Test
    void linesWithoutAnOrderCostTheOuterViewTheirNumber() {
        try (Pipeline pipeline = Pipeline.ofOrders()) {
            String lines =
                    "insert into ods_lines_rows (order_id, line_id, row_key, ts) select 'x', n, n, now() from generate_series(%d, %d) n";
            String query = "select match_status, count(*) from dwd_order_detail_outer group by 1";
            pipeline.execute(lines.formatted(1, 2000));
            long small = pages(pipeline, query);
            pipeline.execute(lines.formatted(2001, 20_000));
            assertThat(pages(pipeline, query)).isLessThan(15 * small);
            assertThat(pipeline.rows(query)).containsExactly("waiting 20000");
            assertThat(pipeline.cli("status").out())
                    .doesNotContain(wording("its query was slow"), wording("database is down"));
        }
    }

    @Test
    void oneSensorsLatestReadingCostsTheSameAmongMany() {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            String query = "select * from sensor_latest where sensor_id = 's1'";
            pipeline.execute(SENSORS.formatted(1, 2000));
            long small = pages(pipeline, query);
            pipeline.execute(SENSORS.formatted(2001, 20_000));
            assertThat(pages(pipeline, query)).isLessThan(2 * small);
            assertThat(pipeline.rows("select count(*) from sensor_latest")).containsExactly("20000");
        }
    }

    @Test
    void pruneCommitsNothingForSensorsWithNothingToRemove() {
        try (Pipeline pipeline = Pipeline.ofSensors()) {
            pipeline.execute(SENSORS.formatted(1, 20_000)
                    + "; update window_rows set window_start = 'epoch' where sensor_id = 's7'");
            AtomicInteger commits = new AtomicInteger();
            Database.with(pipeline.settings().postgres(), connection -> {
                connection.setAutoCommit(false);
                Connection counted = (Connection) Proxy.newProxyInstance(
                        getClass().getClassLoader(), new Class<?>[] {Connection.class}, (self, method, arguments) -> {
                            commits.addAndGet(method.getName().equals("commit") ? 1 : 0);
                            return method.invoke(connection, arguments);
                        });
                WindowTables.prune(new Pruner(counted, false, rows -> {}), 1000, 1000);
                return commits;
            });
            assertThat(commits).hasValue(1);
            assertThat(pipeline.rows("select count(*) from sensor_latest")).containsExactly("19999");
        }
    }

    @Test
    void aDayOfCheckpointsLeavesAMarkForEachHourAndTheNewestHundred() {
        try (Pipeline pipeline = Pipeline.with()) {
            pipeline.execute(
                    "do $$ begin for n in 0..17279 loop insert into progress_marks values (1, 0, n, n, to_timestamp(5 * n)); end loop; end $$");
            assertThat(pipeline.rows("select count(*), min(next_offset), max(next_offset) from progress_marks"))
                    .containsExactly("123 719 17279");
        }
    }

    /** The pages that PostgreSQL visits for the query. */
    private static long pages(Pipeline pipeline, String query) {
        pipeline.execute("analyze");
        String buffers = pipeline.rows("explain (analyze, buffers) " + query).stream()
                .filter(line -> line.contains("Buffers:"))
                .findFirst()
                .orElseThrow();
        return Pattern.compile("(?:hit|read)=(\\d+)")
                .matcher(buffers.replaceFirst(", temp.*", ""))
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }
}
