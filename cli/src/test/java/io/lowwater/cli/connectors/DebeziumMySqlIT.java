package io.lowwater.cli.connectors;

import io.lowwater.cli.testing.Pipeline;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The real Debezium on MySQL 8. */
@Tag("ci")
class DebeziumMySqlIT {
    @Test
    void theDwdLayerEqualsTheJoinInTheSource(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        try (ShopDatabase shop = new MySqlShop(folder.resolve("shop"), "mysql-8", "FULL");
                Pipeline pipeline = Scenario.pipeline("debezium-mysql.yaml");
                Debezium debezium = new Debezium(folder.resolve("connect"), shop, "debezium-mysql.properties")) {
            Scenario scenario = new Scenario(pipeline, shop, debezium);
            scenario.snapshot();
            // The broker creates no topic by itself, and Lowwater makes none for this table.
            shop.execute("create table coupons (id int primary key)");
            shop.execute("insert into coupons values (1)");
            scenario.change();
            scenario.killAndReplay(scenario::truncate);
            scenario.truncate();
            scenario.change();
            scenario.outage();
            scenario.change();
            scenario.finish();
        }
    }
}
