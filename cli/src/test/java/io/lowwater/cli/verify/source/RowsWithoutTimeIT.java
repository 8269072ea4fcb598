package io.lowwater.cli.verify.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.PostgresSettings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** With retention, a missing row without a time may have been removed or lost. */
class RowsWithoutTimeIT {
    @Test
    void aLostRowIsMendedWithItsPartnerAndNamedWhereItHasNone() throws SQLException {
        try (Pipeline pipeline = Pipeline.ofOrders(
                        "orders.format=maxwell",
                        "orders.cdc.topic=cdc",
                        "orders.payments.enabled=false",
                        "streams.notes.id=id")
                .start(Job.ORDERS, Job.RECONCILE)) {
            pipeline.execute("create database timeless_shop");
            PostgresSettings server = pipeline.settings().postgres();
            String address = server.address().replaceFirst("[^/]*$", "timeless_shop");
            pipeline.set(
                            "source.user=" + server.user(),
                            "source.password=" + server.password().reveal(),
                            "source.grace=40ms")
                    .await()
                    .cli("prune", "--before=2024-01-01")
                    .ok();
            try (Connection shop = DriverManager.getConnection(
                    address, server.user(), server.password().reveal())) {
                Sql.update(shop, """
                        create table orders (order_id int primary key, ts timestamp);
                        create table order_lines (line_id int primary key, order_id int);
                        create table notes (id int primary key);
                        insert into orders values (1, '2024-05-01');
                        insert into order_lines values (7, 1)""");
                pipeline.cli("verify", "--source", address, "--repair").ok();
                assertThat(pipeline.rows("select order_id, line_id from dwd_order_detail"))
                        .containsExactly("1 7");

                Sql.update(shop, "insert into notes values (1)");
                assertThat(pipeline.cli("verify", "--source", address).exits(1).out())
                        .contains("ods_notes lacks source rows", "name a time as streams.notes.ts");
            }
        }
    }
}
