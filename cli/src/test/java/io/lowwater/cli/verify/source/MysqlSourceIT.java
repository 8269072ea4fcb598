package io.lowwater.cli.verify.source;

import static io.lowwater.Job.ORDERS;
import static io.lowwater.Job.RECONCILE;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.connectors.Tools;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Pipeline;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code verify --source} against MySQL 8. */
@Tag("ci")
class MysqlSourceIT {
    private static final String SHOP = """
            create database shop; create database rehearsal; use shop; set time_zone = '+08:00', sql_mode = '';
            create table orders (order_id decimal(12, 2), `made``at` datetime(6), user_id bigint unsigned, total_amount float,
                                 note mediumtext, gift tinyint(1), state enum('new', 'paid'), gone bit(1), tags json);
            create table rehearsal.orders like orders;
            create table order_lines (order_id int(6) zerofill, line_id binary(2), ts timestamp(3), quantity varchar(9), amount decimal(9, 2));
            create table payments (order_id varchar(9) charset latin1, payment_id int, ts bigint, amount double);
            insert into orders values (1, '2024-05-01 18:00:00.0019', 18446744073709551615, 12345.67, '请敲门', 2, 'paid', 0, '[1]'),
                                      (2, '0000-00-00', 1, 1, null, 0, 'new', 0, null),
                                      (3, '2024-05-01 18:00', 1, 1, null, 0, 'new', 1, null);
            insert into rehearsal.orders select * from orders;
            insert into order_lines values (1, x'0102', '2024-05-01 18:00:01.5', '3', 9.90);
            insert into payments values ('1', 5, 1714557660000, 0.1);
            create user auditor identified by 'hunter2'; grant select on *.* to auditor""";

    @Test
    void theRowsAreComparedWithThoseInMysqlAndMended(@TempDir Path folder) throws Exception {
        try (ChildProcess setUp = mysqld(folder, "--initialize-insecure")) {
            setUp.awaitSuccess();
        }
        int port = Ports.any();
        String server = "://" + Ports.LOOPBACK + ":" + port + "/";
        try (ChildProcess mysql = mysqld(folder, "--port=" + port, "--default-time-zone=-05:00");
                Pipeline pipeline = Pipeline.ofOrders(
                                "orders.format=maxwell",
                                "orders.cdc.topic=cdc",
                                "time-zone=Asia/Shanghai",
                                "orders.fields.ts=made`at",
                                "orders.filter=gone=0")
                        .start(ORDERS, RECONCILE)) {
            mysql.awaitReady(() -> Ports.isListening(port));
            new Maxwell(pipeline)
                    .insert(
                            "orders",
                            "'order_id':1,'made`at':'2024-05-01 18:00:00.001900','user_id':18446744073709551615,"
                                    + "'total_amount':12345.67,'note':'请敲门','gift':2,'state':'paid','gone':0,'tags':[1]")
                    .insert(
                            "orders",
                            "'order_id':2,'made`at':'0000-00-00 00:00:00.000000','user_id':1,'total_amount':1,'gift':0,'state':'new','gone':0")
                    .insert(
                            "order_lines",
                            "'order_id':1,'line_id':'AQI=','ts':'2024-05-01T10:00:01.500Z','quantity':'3','amount':9.90")
                    .insert("payments", "'order_id':'1','payment_id':5,'ts':1714557660000,'amount':0.1");
            pipeline.await();
            try (Connection root =
                            DriverManager.getConnection("jdbc:mariadb" + server + "?user=root&allowMultiQueries=true");
                    Statement shop = root.createStatement()) {
                shop.execute(SHOP);
                String url = "--source=jdbc:mysql" + server + "shop?user=auditor&password=hunter2";
                assertThat(pipeline.cli("verify", url).exits(1).err())
                        .contains("allowPublicKeyRetrieval=true")
                        .doesNotContain("hunter2");
                assertThat(pipeline.cli("verify", url + "2&sslMode=REQUIRED")
                                .exits(1)
                                .err())
                        .contains("refused the login")
                        .doesNotContain("hunter2");
                url += "&sslMode=REQUIRED";
                assertThat(pipeline.cli("verify", url.replace("/shop", "/shoq"))
                                .exits(1)
                                .err())
                        .contains("no such database");
                assertThat(pipeline.cli("verify", url, "--grace=40ms").ok().out())
                        .contains(
                                "ods_orders: 3 source rows in shop.orders, 1 filtered out\n",
                                "No differences: the 4 rows checked");

                shop.execute("update orders set gift = 1, tags = '[2]' where order_id = 1; delete from payments");
                url = url.replace("jdbc:mysql", "jdbc:mariadb");
                assertThat(pipeline.cli("verify", url, "--grace=40ms").exits(1).out())
                        .contains(
                                "order_id 1 is wrong in gift, tags",
                                "ods_payments: order_id 1, payment_id 5 is surplus",
                                "2 differences");
                shop.execute("insert into orders (order_id, `made``at`, gone) values (7, '2024-05-01', 0)");
                new Maxwell(pipeline).insert("payments", "'order_id':'单','payment_id':6,'ts':1714557660000");
                assertThat(pipeline.cli("verify", url, "--grace=40ms", "--repair", "--accept-loss")
                                .ok()
                                .out())
                        .contains("order_id 7 is missing", "order_id 单, payment_id 6 is surplus", "Repaired 4 of 4");
                assertThat(pipeline.cli("verify", url, "--grace=40ms").ok().out())
                        .contains("No differences: the 4 rows checked");
            }
        }
    }

    private static ChildProcess mysqld(Path folder, String... options) {
        Path program = Tools.install("mysql-8").resolve("bin/mysqld");
        List<String> common = List.of(
                program.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + folder.resolve("data"),
                "--socket=" + folder.resolve("socket"),
                "--bind-address=" + Ports.LOOPBACK,
                "--loose-mysqlx=off");
        return new ChildProcess(
                "mysql",
                folder,
                "TERM",
                Stream.concat(common.stream(), Stream.of(options)).toList(),
                Map.of());
    }
}
