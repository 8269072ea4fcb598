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
                                      (2, '2024-05-02 18:00', 8, 5, null, false, null),
                                      (3, '2024-05-03 18:00', null, null, null, null, null);
            insert into lines_0 values (1, 1, 'a', '2024-05-01 10:00:05.001Z', '{"sku": {"id": 70}}', 2, 0.1);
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
                        "ods_orders: 3 source rows in audited_shop.public.orders\n",
                        "ods_payments: 2 source rows in audited_shop.public.payments, 1 filtered out",
                        "dwd_order_detail: the bounds leave out 1 of the 2 pairs")
                .endsWith("No differences: the 7 rows checked equal the source, in every stored column.\n");
    }

    @Test
    @Order(1)
    void whatCannotBeComparedIsNamedAndFailsTheCheck() throws SQLException {
        Sql.update(
                shop,
                "insert into orders (id, \"Made\"\"At\") values (4, null), (5, 'infinity'); alter table payments add spot point");
        assertThat(verify().exits(1).out())
                .contains(
                        "2 refused",
                        "ods_orders lacks source rows that the settings refuse",
                        "spot cannot be compared, since Lowwater does not know its type, point; list it in orders.payments.drop",
                        "Only partly verified")
                .doesNotContain(wording("No differences"));
        Sql.update(shop, "delete from orders where id > 3; alter table payments drop spot");
    }

    @Test
    @Order(1)
    void rowsOutsideTheRangeAreCountedAndAnEmptyRangeFails() {
        assertThat(verify("--from=2024-05-02", "--to=2024-05-03").ok().out())
                .contains(
                        "Equal where compared: the 2 rows checked",
                        "Not compared: 2 rows of ods_orders outside --from and --to");
        assertThat(verify("--from=2025-01-01").exits(1).out())
                .contains("Nothing is verified: none of the 8 source rows");
    }

    @Test
    @Order(1)
    void aStreamsOwnZoneGoesBeforeThePipelines() {
        assertThat(verify("--set=orders.time-zone=UTC").exits(1).out())
                .contains("ods_orders: order_id 3 is wrong in Made\"At", "3 differences");
    }

    @Test
    @Order(1)
    void errorsNameTheCureAndNeverThePassword() {
        String nowhere = "jdbc:postgresql://127.0.0.1:" + Ports.any() + "/shop?password=hunter2";
        assertThat(failure(nowhere)).contains("cannot reach the source", "correct its URL");
        assertThat(failure(nowhere.replace("postgresql", "mysql"))).contains("cannot reach the source");
        assertThat(failure(address + "?user=auditor&password=hunter22")).contains("refused the login");
        assertThat(failure(address + "?user=auditor;password=hunter2&password=x"))
                .contains("refused the login");
        assertThat(failure(address + "x?user=auditor&password=hunter2")).contains("no such database");
        String url = address + "?user=auditor&password=hunter2";
        assertThat(failure(url, "--set=orders.payments.table=paid")).contains("no table paid", "orders.payments.table");
        assertThat(verify("--set=orders.lines.fields.amount=price").exits(1).out())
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
        assertThat(out.toString()).contains("Looking again at 1 row").contains("No differences: the 7 rows checked");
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
                .contains(
                        "Not compared: 1 row of ods_orders that kept changing",
                        "Equal where compared: the 6 rows checked");
        Sql.update(shop, "update orders set total_amount = 12 where id = 3");
    }

    @Test
    @Order(4)
    void wrongMissingAndSurplusRowsAreReportedAndMended() throws SQLException {
        String mark = pipeline.rows("select change_mark()").get(0);
        Sql.update(shop, """
                update orders set note = 'ring once', due = '2024-06-02' where id = 1;
                insert into lines_1 select 5, order_id, 'e', ts - interval '2s', meta, quantity, amount from lines_1 where pk = 3;
                delete from lines_1 where order_id = 9""");
        assertThat(verify().exits(1).out())
                .contains(
                        "ods_orders: order_id 1 is wrong in due, note",
                        "ods_lines: order_id 2, line_id e is missing",
                        "ods_lines: order_id 9, line_id d is surplus",
                        "3 differences from the source.",
                        "--repair")
                .doesNotContain(wording("No differences"), "ring once");

        assertThat(verify("--repair").ok().out()).contains("Repaired 3 of 3 differences");
        pipeline.await();
        assertThat(pipeline.rows("select order_id, line_id, order_extra ->> 'note' from dwd_order_detail order by 1"))
                .containsExactly("1 a ring once", "2 e null");
        assertThat(pipeline.newestValues(pipeline.settings().dwd().join("lines").topic())
                        .values())
                .hasSize(2)
                .anyMatch(pair -> pair.contains("\"line_id\":\"e\""));
        assertThat(pipeline.rows("select order_id from dwd_order_detail_changes where change_id >= ?::bigint", mark))
                .contains("1", "2", "9");
        assertThat(verify().ok().out()).contains("No differences");

        // Neither a repair from Kafka nor a job that reads the topic again brings the stale rows back.
        pipeline.cli("verify").verifiedRows();
        pipeline.cli("verify", "--repair").ok();
        pipeline.stop(ORDERS);
        pipeline.start(ORDERS).await();
        assertThat(verify().ok().out()).contains("No differences");
    }

    @Test
    @Order(5)
    void aRepairAsksBeforeItRemovesALargeShare() throws SQLException {
        Sql.update(
                shop,
                "insert into lines_0 select n, n, 'x', '2024-05-01Z', null, 1, 1 from generate_series(1001, 3100) n");
        assertThat(verify("--repair").ok().out())
                .contains("ods_lines: and 2,090 more", "Repaired 2,100 of 2,100 differences");

        Sql.update(shop, "delete from lines_0 where pk > 1000");
        assertThat(verify("--repair").exits(1).out())
                .contains("Nothing is mended, since that would remove 2,100 of the rows of ods_lines", "--accept-loss");
        assertThat(pipeline.rows("select count(*) from ods_lines")).containsExactly("2103");
        verify("--repair", "--accept-loss").ok();
        assertThat(pipeline.rows("select count(*) from ods_lines")).containsExactly("3");
    }

    @Test
    @Order(6)
    void rowsThatRetentionHasRemovedAreNeitherComparedNorBroughtBack() {
        pipeline.await().cli("prune", "--before=2024-05-02").ok();
        assertThat(verify("--repair").ok().out())
                .contains(
                        "Not compared: 1 row of ods_orders that retention may have removed",
                        "Equal where compared: the 4 rows checked");
    }

    @Test
    @Order(7)
    void aStoppedJobFailsTheCheckWithoutAFalseDifference() throws SQLException {
        pipeline.stop(ORDERS);
        Sql.update(shop, "update orders set total_amount = 13 where id = 3");
        maxwell.send("update", "orders_high", ORDER_3 + "13");
        assertThat(verify().exits(1).out())
                .contains("The orders job is not running", "Not verified")
                .doesNotContain(wording("No differences"), " is wrong");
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
