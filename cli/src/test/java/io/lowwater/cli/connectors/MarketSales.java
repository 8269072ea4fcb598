package io.lowwater.cli.connectors;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.function.Failable;
import org.assertj.core.api.Assertions;

/** Seeded sales in the schema of the files {@code market-*.sql}. They go on in the background, at sites 1 and 2, and leave the dimensions alone. */
final class MarketSales implements AutoCloseable {
    private static final List<String> SKUS = List.of("tea", "cup", "pot");

    private final ShopDatabase shop;
    private final Random random = new Random(Long.getLong("shop.seed", 1));
    private final List<int[]> open = new ArrayList<>();
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private ScheduledFuture<?> selling;
    private int lastNumber;

    MarketSales(ShopDatabase shop) {
        this.shop = shop;
    }

    static String customer(int number) {
        return "'00000000-0000-0000-0000-0000000000" + number + "'";
    }

    void start() {
        selling = clock.scheduleWithFixedDelay(() -> Failable.run(this::step), 0, 100, TimeUnit.MILLISECONDS);
    }

    /** Returns once the last sale is committed. */
    void stop() throws Exception {
        assertThat(selling.isDone())
                .as(() -> "a sale has failed: " + Assertions.catchThrowable(selling::get))
                .isFalse();
        selling.cancel(false);
        clock.submit(() -> {}).get();
    }

    /** Adds an order with two lines. */
    void sell(int site, int number) throws SQLException {
        shop.execute("insert into orders (site, number, customer_id, state, note) values (%d, %d, %s, 'new', %s)"
                .formatted(site, number, customer(10 + random.nextInt(20)), random.nextBoolean() ? "null" : "default"));
        for (int position = 1; position <= 2; position++) {
            shop.execute("insert into order_lines (site, id, position, sku, quantity) values (%d, %d, %d, '%s', %d)"
                    .formatted(site, number, position, SKUS.get(random.nextInt(3)), 1 + random.nextInt(5)));
        }
    }

    @Override
    public void close() {
        clock.shutdownNow();
    }

    private void step() throws SQLException {
        int kind = open.size() < 10 ? 0 : random.nextInt(6);
        if (kind < 3) {
            int[] order = {1 + lastNumber % 2, lastNumber++ / 2};
            sell(order[0], order[1]);
            open.add(order);
            return;
        }
        int[] order = open.get(random.nextInt(open.size()));
        String ofLines = " where site = %d and id = %d".formatted(order[0], order[1]);
        String ofOrder = ofLines.replace(" id ", " number ");
        if (kind == 3) {
            shop.execute("update orders set state = 'paid'" + ofOrder);
        } else if (kind == 4) {
            shop.execute("update order_lines set quantity = quantity + 1" + ofLines);
        } else {
            shop.execute("delete from order_lines" + ofLines);
            shop.execute("delete from orders" + ofOrder);
            open.remove(order);
        }
    }
}
