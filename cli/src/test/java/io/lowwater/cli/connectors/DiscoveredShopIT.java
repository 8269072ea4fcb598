package io.lowwater.cli.connectors;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Slow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.FailableConsumer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** From the unedited files of {@code discover}, through the real Debezium, to rows that equal the source, although changes are lost while the shop sells. */
@Tag("ci")
@Order(Slow.FIRST)
class DiscoveredShopIT {
    private static final String IN_SOURCE = """
            select concat_ws(' ', o.site, o.number, o.state, coalesce(o.note, '-'), o.channel, l.position, l.quantity, p.price, coalesce(c.segment, '-'), coalesce(k.name, '-'))
            from orders o join order_lines l on l.site = o.site and l.id = o.number join products p on p.sku = l.sku
            left join customers c on c.id = o.customer_id left join countries k on k.code = c.country""";

    private static final String STORED = """
            select orders_site, orders_number, orders_state, coalesce(orders_note, '-'), orders_extra ->> 'channel', order_lines_position, order_lines_quantity,
                   products_price::numeric(9, 2), coalesce(customers_segment, '-'), coalesce(countries_name, '-')
            from dwd_orders_order_lines_wide""";

    private static final Pattern QUANTITY = Pattern.compile("\"order_lines_quantity\":(\\d+)");

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    @Test
    void postgresLosesItsSlotAndSendsNullsAsDefaults() throws Exception {
        try (ShopDatabase shop = new PostgresShop(folder.resolve("shop"), "market", statements("postgres"))) {
            String printed = discover(shop);
            assertThat(printed)
                    .contains("No publication has all the tables", "countries.outline", "order_lines.doubled");
            shop.execute(printed.replaceFirst("(?s).*run `(create publication .*?)`.*", "$1"));
            run(
                    shop,
                    debezium -> {
                        debezium.losePosition();
                        shop.execute("delete from orders where site = 9 and number = 1");
                        shop.execute("delete from customers where id = " + MarketSales.customer(49));
                        shop.execute("update products set price = 5.25 where sku = 'tea'");
                        debezium.set("snapshot.mode", "no_data");
                        debezium.set("value.converter.replace.null.with.default", "true");
                        debezium.startWithSnapshot();
                    },
                    "dim_customers differs from the source in 1 of",
                    "id tea is wrong in price");
        }
    }

    @Test
    void mysqlDoesNotLogItsCascades() throws Exception {
        try (ShopDatabase shop =
                new MySqlShop(folder.resolve("shop"), "mysql-8", "FULL", "bazaar", statements("mysql"))) {
            assertThat(discover(shop))
                    .contains("cascade from orders to order_lines", "cascade from customers to orders");
            run(
                    shop,
                    debezium -> {
                        shop.execute("delete from orders where site = 9 and number = 1");
                        shop.execute("update orders set customer_id = " + MarketSales.customer(49) + " where site = 9");
                        shop.execute("delete from customers where id = " + MarketSales.customer(49));
                    },
                    "ods_order_lines differs from the source in 2 of");
        }
    }

    private String discover(ShopDatabase shop) throws IOException {
        String printed = Cli.run(
                        "discover",
                        "--source",
                        shop.readerUrl(),
                        "--streams",
                        "orders,order_lines",
                        "--dir",
                        folder.toString())
                .ok()
                .out();
        assertThat(printed)
                .contains("Joins: orders_order_lines", "Dimensions: customers, products, countries", "customers.email");
        assertThat(Files.readString(folder.resolve("lowwater.yaml"))
                        + Files.readString(folder.resolve("debezium.properties")))
                .doesNotContain(ShopDatabase.PASSWORD);
        return printed;
    }

    private void run(ShopDatabase shop, FailableConsumer<Debezium, Exception> loseChanges, String... findings)
            throws Exception {
        String[] settings = Stream.concat(
                        Examples.settings(folder.resolve("lowwater.yaml").toString()),
                        Stream.of(
                                "source.password=" + ShopDatabase.PASSWORD,
                                "source.audit-interval=1s",
                                "source.grace=10s",
                                "kafka.partitions=2",
                                Pipeline.FEW_CHECKPOINTS))
                .toArray(String[]::new);
        try (Pipeline pipeline = Pipeline.with(settings).start(Job.ORDERS);
                Debezium debezium = new Debezium(
                        folder.resolve("connect"),
                        shop,
                        folder.resolve("debezium.properties").toString());
                MarketSales sales = new MarketSales(shop)) {
            sales.sell(9, 1);
            sales.sell(9, 2);
            debezium.startWithSnapshot();
            sales.start();
            Pipeline.eventually()
                    .until(() -> pipeline.rows("select from ods_orders").size() > 10);

            // Audits of a shop that sells take no row in flight for a difference.
            pipeline.start(Job.RECONCILE);
            for (int audit = 0; audit < 3; audit++) {
                assertThat(nextAudit(pipeline)).isEqualTo("0 0 {}");
            }
            Pipeline.eventually()
                    .untilAsserted(() -> assertThat(pipeline.cli("status").out())
                            .contains("The source was last found equal", "The connector's last heartbeat"));

            pipeline.stop(Job.RECONCILE);
            loseChanges.accept(debezium);
            shop.execute("alter table orders add channel varchar(9) default 'web'");
            pipeline.start(Job.RECONCILE);
            Pipeline.eventually()
                    .untilAsserted(() -> assertThat(pipeline.cli("status").out())
                            .contains(findings)
                            .contains("ods_orders differs from the source")
                            .doesNotContain("Healthy"));

            pipeline.stop(Job.RECONCILE);
            pipeline.set("source.repair=true").start(Job.RECONCILE);
            Pipeline.eventually().until(() -> nextAudit(pipeline).matches("\\d+ [1-9].*"));
            sales.stop();
            List<String> expected =
                    shop.rows(IN_SOURCE).stream().map(row -> row.get(0)).toList();
            Pipeline.eventually().untilAsserted(() -> assertThat(pipeline.rows(STORED))
                    .containsExactlyInAnyOrderElementsOf(expected));
            Pipeline.eventually()
                    .untilAsserted(() ->
                            assertThat(pipeline.cli("verify", "--source").out()).contains("in every stored column"));
            pipeline.await().cli("verify").verifiedRows();
            assertThat(pipeline
                            .newestValues(
                                    pipeline.settings().dwd().joins().get(0).topic())
                            .values()
                            .stream()
                            .map(message -> QUANTITY.matcher(message)
                                    .results()
                                    .findAny()
                                    .orElseThrow()
                                    .group(1)))
                    .containsExactlyInAnyOrderElementsOf(shop.rows("select quantity from order_lines").stream()
                            .map(row -> row.get(0))
                            .toList());
            assertThat(pipeline.rows("select reason, detail from dead_letters")).isEmpty();
        }
    }

    /** Waits for the next audit, and returns its differences, its mended rows and its problems. */
    private static String nextAudit(Pipeline pipeline) {
        String began = "select compared_at from source_audits where compared_at is not null";
        List<String> last = pipeline.rows(began);
        Pipeline.eventually().until(() -> !pipeline.rows(began).equals(last));
        return pipeline.rows("select differences, mended, problems from source_audits")
                .get(0);
    }

    private static List<String> statements(String database) throws IOException {
        return Examples.statements(Cli.ROOT
                .resolve("cli/src/test/resources/market-" + database + ".sql")
                .toString());
    }
}
