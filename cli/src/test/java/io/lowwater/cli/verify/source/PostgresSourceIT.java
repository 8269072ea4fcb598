package io.lowwater.cli.verify.source;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.Main;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.PostgresSettings;
import io.lowwater.postgres.Sql;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The tests share one shop and its pipeline. Each leaves the two in step, but for the last ones. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Execution(ExecutionMode.SAME_THREAD)
class PostgresSourceIT {
    private static final String SHOP = """
            create table orders (id numeric(12, 2), "Made""At" timestamp, user_id bigint, total_amount numeric, note text,
                                 gift boolean, due date) partition by range (id);
            create table orders_low partition of orders for values from (0) to (3);
            create table orders_high partition of orders default;
            create table lines_0 (pk serial, order_id int, line_id text, ts timestamptz, meta jsonb, quantity int, amount real);
            create table lines_1 (like lines_0);
            create table payments (order_id text, payment_id uuid, ts bigint, amount money, state numeric(6, 1));
            insert into orders values (1, '2024-05-01 18:00:00.0019', 7, 30.50, 'ring twice', true, '2024-06-01'),
                                      (2, '2024-05-02 18:00', 8, 5, repeat('long', 50000), false, null),
                                      (3, '2024-05-03 18:00', null, null, null, null, null),
                                      (4, null, 9, 1, null, null, null), (5, 'infinity', 9, 1, null, null, null);
            insert into lines_0 values (1, 1, 'a', '2024-05-01 10:00:05.001Z', '{"sku": {"id": 70}}', 2, 0.1),
                                       (2, null, 'b', '2024-05-01 10:00Z', null, 1, 1);
            insert into lines_1 values (3, 2, 'c', '2024-05-02 10:00:06Z', null, 1, 5), (4, 9, 'd', '2024-05-03 10:00Z', null, 1, 5);
            insert into payments values ('1', '00000000-0000-0000-0000-000000000001', 1714557660, 30.5, 1602),
                                        ('2', '00000000-0000-0000-0000-000000000002', 1714644060, 5, 1601);
            create role auditor login password 'hunter2';
            grant select on orders, lines_0, lines_1, payments to auditor""";
    private static final String ORDER_3 = "'id':3,'Made\\\"At':'2024-05-03 18:00:00','total_amount':";

    @TempDir
    static Path folder;

    private static Pipeline pipeline;
    private static Maxwell maxwell;
    private static Connection shop;
    private static String address;

    @BeforeAll
    static void fillTheShopAndThePipeline() throws Exception {
        pipeline = Pipeline.ofOrders(
                        "orders.format=maxwell",
                        "orders.cdc.topic=cdc",
                        "orders.table=orders*",
                        "time-zone=Asia/Shanghai",
                        "orders.fields.order-id=id",
                        "orders.fields.ts=Made\"At",
                        "orders.lines.table=lines_0,lines_1",
                        "orders.lines.upper=5s",
                        "orders.lines.fields.sku-id=meta.sku.id",
                        "orders.payments.filter=state=1602")
                .start(ORDERS, RECONCILE);
        pipeline.execute("create database audited_shop");
        PostgresSettings server = pipeline.settings().postgres();
        address = server.address().replaceFirst("[^/]*$", "audited_shop");
        shop = DriverManager.getConnection(
                address, server.user(), server.password().reveal());
        Sql.update(shop, SHOP);
        Files.writeString(folder.resolve("password"), "hunter2\n");
        maxwell = new Maxwell(pipeline)
                .insert(
                        "orders_low",
                        "'id':1,'Made\\\"At':'2024-05-01 18:00:00.0019','user_id':7,'total_amount':30.5,'note':'ring twice','gift':1,'due':'2024-06-01'",
                        "'id':2,'Made\\\"At':'2024-05-02 18:00:00','user_id':8,'total_amount':5,'gift':false")
                .insert("orders_high", ORDER_3 + "null")
                .insert(
                        "lines_0",
                        "'pk':1,'order_id':1,'line_id':'a','ts':'2024-05-01T10:00:05.001Z','meta':{'sku':{'id':70}},'quantity':2,'amount':0.1")
                .insert(
                        "lines_1",
                        "'pk':'3','order_id':2,'line_id':'c','ts':'2024-05-02T10:00:06Z','quantity':1,'amount':5",
                        "'pk':4,'order_id':9,'line_id':'d','ts':'2024-05-03T10:00:00Z','quantity':1,'amount':5")
                .insert(
                        "payments",
                        "'order_id':'1','payment_id':'00000000-0000-0000-0000-000000000001','ts':1714557660,'amount':30.5,'state':1602");
        pipeline.await();
    }

    @AfterAll
    static void close() throws SQLException {
        pipeline.close();
        shop.close();
    }

    @Test
    @Order(1)
    void resultsThatFollowTheSourceHaveNoDifferences() {
        assertThat(verify().ok().out())
                .contains(
                        "orders: 5 source rows = 3 to join + 0 filtered out + 2 without an id or a time, in audited_shop.public.orders\n",
                        "payments: 2 source rows = 1 to join + 1 filtered out",
                        "orders: columns not compared, for their type or since they have a typed column: due",
                        "dwd_payment_outer: in 1 order, some other field was not compared",
                        "dwd_order_detail: the bounds leave out 1 of the 2 pairs that the source has by order id")
                .endsWith(
                        "No differences: the 8 rows checked equal the join in the source, "
                                + "apart from the fields that are listed above as not compared. The bounds leave out 1 pair.\n");
    }

    @Test
    @Order(1)
    void rowsOutsideTheRangeAreCountedAndAnEmptyRangeFails() {
        assertThat(verify("--from=2024-05-02", "--to=2024-05-03").ok().out())
                .contains("the 3 rows checked", "5 rows were not compared");
        assertThat(verify("--from=2025-01-01").exits(1).out()).contains("Nothing is verified: none of the 8 rows");
    }

    @Test
    @Order(1)
    void aStreamsOwnZoneGoesBeforeThePipelines() {
        assertThat(verify("--set=orders.time-zone=UTC").exits(1).out())
                .contains("dwd_payment_outer: order 3: ", "2024-05-03T18:00:00+00:00", "6 differences");
    }

    @Test
    @Order(1)
    void errorsNameTheCureAndNeverThePassword() {
        String nowhere = "jdbc:postgresql://127.0.0.1:" + Ports.any() + "/shop?password=hunter2";
        assertThat(failure(nowhere)).contains("cannot reach the source", "correct --source");
        assertThat(failure(nowhere.replace("postgresql", "mysql"))).contains("cannot reach the source");
        assertThat(failure(address + "?user=auditor&password=hunter22")).contains("refused the login");
        assertThat(failure(address + "?user=auditor;password=hunter2&password=x"))
                .contains("refused the login");
        assertThat(failure(address + "x?user=auditor&password=hunter2")).contains("no such database");
        String url = address + "?user=auditor&password=hunter2";
        assertThat(failure(url, "--set=orders.payments.table=paid")).contains("no table paid", "orders.payments.table");
        assertThat(failure(url, "--set=orders.lines.fields.amount=price"))
                .contains("lines_0 has no column price", "orders.lines.fields.amount");
    }

    @Test
    @Order(2)
    void aChangeInFlightIsNoDifference() throws SQLException {
        Sql.update(shop, "update orders set total_amount = 12 where id = 3");
        StringWriter out = new StringWriter();
        // The change reaches Kafka only after the first round has seen the difference.
        PrintWriter err = new PrintWriter(out) {
            @Override
            public void println(String line) {
                super.println(line);
                if (line.startsWith("Looking again")) {
                    maxwell.send("update", "orders_high", ORDER_3 + "12");
                }
            }
        };
        int status = Main.run(
                new PrintWriter(out),
                err,
                "verify",
                "--config=" + pipeline.writeConfig(folder.resolve("lowwater.yaml")),
                "--source=" + address + "?user=auditor&password=hunter2",
                "--grace=100ms");
        assertThat(out.toString())
                .contains("Looking again at 1 order")
                .endsWith(
                        "No differences: the 8 rows checked equal the join in the source, "
                                + "apart from the fields that are listed above as not compared. The bounds leave out 1 pair.\n");
        assertThat(status).isZero();
    }

    @Test
    @Order(3)
    void anOrderThatKeepsChangingIsCountedAsNotCompared() throws SQLException {
        String change = "update orders set total_amount = total_amount + 1 where id = 3";
        Sql.update(shop, change);
        CompletableFuture<Cli> check = CompletableFuture.supplyAsync(() -> verifyWithin("1s"));
        Pipeline.eventually()
                .pollInterval(Duration.ofMillis(20))
                .until(() -> Sql.update(shop, change) == 1 && check.isDone());
        assertThat(check.join().ok().out())
                .contains("2 rows of orders that kept changing", "the 6 rows checked", "2 rows were not compared");
        Sql.update(shop, "update orders set total_amount = 12 where id = 3");
    }

    @Test
    @Order(4)
    void wrongMissingAndSurplusRowsAreReported() throws SQLException {
        Sql.update(shop, """
                update orders set note = 'ring once' where id = 1;
                insert into lines_1 select 5, order_id, line_id, ts, meta, quantity, amount from lines_1 where pk = 3;
                update orders set total_amount = 'NaN' where id = 3;
                delete from lines_1 where order_id = 9""");
        assertThat(verify().exits(1).out())
                .contains(
                        "order 1: order 1 has note = \"ring once\" in the source, and \"ring twice\" stored",
                        "dwd_order_detail_outer: order 2: ",
                        "missing row {\"amount\": 5, \"line_id\": \"c\"",
                        "\"total_amount\": \"NaN\"",
                        "dwd_order_detail_outer: order 9: surplus row {",
                        "6 differences from the source.",
                        "--not-seen-since")
                .doesNotContain("dwd_payment_outer: order 2", wording("No differences"));
    }

    @Test
    @Order(5)
    void moreSuspectsThanAreLookedUpByIdAreReportedToo() throws SQLException {
        Sql.update(
                shop,
                "insert into lines_0 select n, n, 'x', '2024-05-01Z', null, 1, 1 from generate_series(1001, 2100) n");
        assertThat(verify().exits(1).out()).contains("dwd_order_detail_outer: and 1,094 more", "1,106 differences");
    }

    @Test
    @Order(6)
    void ordersBehindTheHorizonAreNotCompared() throws SQLException {
        Sql.update(shop, "update orders set total_amount = 12 where id = 3; delete from lines_1 where pk = 5");
        maxwell.send("delete", "lines_1", "'pk':4,'order_id':9,'line_id':'d','ts':'2024-05-03T10:00:00Z'");
        pipeline.await().cli("prune", "--before=2024-05-02").ok();
        assertThat(verify().ok().out())
                .contains("1,102 rows of orders that reach behind the horizon", "the 5 rows checked");
    }

    @Test
    @Order(7)
    void aStoppedJobFailsTheCheckWithoutAFalseDifference() throws SQLException {
        pipeline.stop(ORDERS);
        Sql.update(shop, "update orders set total_amount = 13 where id = 3");
        maxwell.send("update", "orders_high", ORDER_3 + "13");
        assertThat(verify().exits(1).out())
                .contains("The orders job is not running", "Not verified")
                .doesNotContain(wording("No differences"), "missing row");
    }

    private static Cli verify(String... options) {
        return verifyWithin("40ms", options);
    }

    private static Cli verifyWithin(String grace, String... options) {
        Stream<String> command = Stream.of(
                "verify",
                "--source=" + address + "?user=auditor",
                "--source-password-file=" + folder.resolve("password"),
                "--grace=" + grace);
        return pipeline.cli(Stream.concat(command, Stream.of(options)).toArray(String[]::new));
    }

    private static String failure(String url, String... options) {
        Cli result = pipeline.cli(Stream.concat(Stream.of("verify", "--source=" + url), Stream.of(options))
                .toArray(String[]::new));
        assertThat(result.exits(1).out() + result.err()).doesNotContain("hunter2");
        return result.err();
    }
}
