package io.lowwater.dwd.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Rows;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.format.JsonSelection;
import io.lowwater.postgres.Database;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large batches take COPY, and small ones the JDBC connector's statements. */
class RowTableIT {
    @ParameterizedTest(name = "in batches of {0}")
    @ValueSource(ints = {150, 1000})
    void amountsAndTimesComeBackAsTheyWereWritten(int size) {
        try (Pipeline pipeline = Pipeline.ofOrders("orders.epoch-unit=ms")) {
            RowReader reader = new RowReader(pipeline.settings(), pipeline.settings().dwd().stream("lines"));
            RowTable table = new RowTable(reader.layout());
            List<Row> written = lines(reader, new Random(1));
            List<Row> loaded = new ArrayList<>();

            Database.with(pipeline.settings().postgres(), connection -> {
                for (int from = 0; from < written.size(); from += size) {
                    table.insert(connection, written.subList(from, Math.min(from + size, written.size())), 0);
                }
                assertThat(
                                pipeline.rows(
                                        "select count(*) from ods_lines_rows where amount::text = sku_id and to_millis(ts) = record_key"))
                        .containsExactly("" + written.size());
                table.takeEvents(connection, written, Map.of(), loaded::add);
                return loaded;
            });

            Rows.assertSame(described(loaded), described(written));
            assertThat(pipeline.rows("select from ods_lines_rows")).isEmpty();
        }
    }

    /** The {@code sku_id} of each is its amount as text. */
    private static List<Row> lines(RowReader reader, Random random) {
        RowKeys keys = new RowKeys(reader);
        List<Row> rows = new ArrayList<>();
        for (int offset = 0; offset < 10_000; offset++) {
            String amount = BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(7))
                    .toPlainString();
            String line = "{\"order_id\":\"é\",\"line_id\":%d,\"ts\":%d,\"sku_id\":\"%s\",\"amount\":%3$s}"
                    .formatted(offset, random.nextLong(Limits.EARLIEST_TIME, Limits.LATEST_TIME + 1), amount);
            rows.add(keys.event(
                    reader.values(JsonSelection.EVERYTHING.read(line.getBytes(UTF_8)), -1, false),
                    LogPlace.inKafka(offset, new Position(1, 0, offset, 0))));
        }
        return rows;
    }

    private static List<String> described(List<Row> rows) {
        return rows.stream()
                .map(row -> List.of(
                                row.key(),
                                row.table(),
                                row.state(),
                                row.recordKey(),
                                row.place(),
                                Arrays.asList(row.values().cells()))
                        .toString())
                .toList();
    }
}
