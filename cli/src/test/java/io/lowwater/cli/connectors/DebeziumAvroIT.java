package io.lowwater.cli.connectors;

import io.lowwater.cli.testing.Pipeline;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The real Debezium on PostgreSQL, with keys and values in Avro through Apicurio's converter and registry. */
@Tag("ci")
class DebeziumAvroIT {
    @Test
    void theDwdLayerEqualsTheJoinInTheSource(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        try (Apicurio registry = new Apicurio(folder.resolve("registry"));
                ShopDatabase shop = new PostgresShop(folder.resolve("shop"));
                Pipeline pipeline = Scenario.pipeline(
                        "debezium-postgres.yaml",
                        "orders.topic=avro.public.orders",
                        "orders.lines.topic=avro.public.order_lines",
                        "orders.payments.topic=avro.public.payments",
                        "schema-registry.url=" + Apicurio.url(registry.port()));
                Debezium debezium =
                        Debezium.inAvro(folder.resolve("connect"), shop, "debezium-postgres.properties", registry)) {
            // This converter sends a column's default in place of a null, and has no setting against that.
            shop.execute("alter table payments alter fee drop default");
            Scenario scenario = new Scenario(pipeline, shop, debezium);
            scenario.snapshot();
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
