package io.lowwater.orders;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.orders.JoinRows.Stored;
import io.lowwater.postgres.Database;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The shortcuts by which a join's rows are written, read and deleted. */
class JoinRowsIT {
    private final Pipeline pipeline = Pipeline.ofOrders();
    private final JoinRows rows = new JoinRows(
            Join.of(Settings.of(Map.of()), pipeline.settings().orders().join(OrderStream.LINES)));

    @AfterEach
    void close() {
        pipeline.close();
    }

    @Test
    void amountsAndTimesComeBackAsTheyWereWritten() {
        Random random = new Random(1);
        List<JoinRow> written = new ArrayList<>();
        for (int i = 0; i < 20_000; i++) {
            long digits = random.nextLong() >> random.nextInt(64);
            long time = random.nextLong(Limits.EARLIEST_TIME, Limits.LATEST_TIME + 1);
            written.add(line(i, time, BigDecimal.valueOf(digits, random.nextInt(7))));
        }

        List<Stored> loaded = Database.with(pipeline.settings().postgres(), connection -> {
            rows.insert(connection, written, Long.MIN_VALUE);
            return rows.load(connection, List.of("o"), Integer.MAX_VALUE);
        });

        assertThat(new HashSet<>(loaded.stream().map(Stored::row).toList())).isEqualTo(new HashSet<>(written));
        assertThat(
                        pipeline.rows(
                                "select count(*) from order_detail_rows "
                                        + "where amount = sku_id::numeric and amount::text = sku_id and to_millis(line_time) = partner_key"))
                .containsExactly("20000");
    }

    @Test
    void loadedRowsAreDeletedEvenIfOneWasChangedByHand() {
        Database.with(pipeline.settings().postgres(), connection -> {
            rows.insert(
                    connection,
                    IntStream.range(0, 5)
                            .mapToObj(i -> line(i, 5, BigDecimal.ONE))
                            .toList(),
                    0);
            List<Stored> loaded = new ArrayList<>(rows.load(connection, List.of("o"), Integer.MAX_VALUE));
            loaded.sort(Comparator.comparing(stored -> stored.key().partnerId()));
            rows.deleteLoaded(connection, loaded.subList(0, 2));
            pipeline.execute("update order_detail_rows set amount = 2 where line_id = '2'");
            rows.deleteLoaded(connection, loaded.subList(2, 4));
            return loaded;
        });

        assertThat(pipeline.rows("select line_id from order_detail_rows")).containsExactly("4");
    }

    /** Its label is the amount as text. */
    private static JoinRow line(int id, long time, BigDecimal amount) {
        return JoinRow.unmatched(new OrderRecord(
                StreamId.LINES,
                OrderRecord.Kind.EVENT,
                "o",
                "" + id,
                time,
                time,
                amount.toPlainString(),
                null,
                amount,
                null,
                0,
                new Position(1, 0, id, 0),
                null,
                null));
    }
}
