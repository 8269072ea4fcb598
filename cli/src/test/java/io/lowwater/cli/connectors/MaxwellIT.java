package io.lowwater.cli.connectors;

import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.OrderStream;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real Maxwell on MySQL 5.7, with whole rows in the log and with only the changed columns. The script .ci/mysql runs this. */
@Tag("long")
class MaxwellIT {
    @ParameterizedTest
    @ValueSource(strings = {"FULL", "MINIMAL"})
    void theDwdLayerEqualsTheJoinInTheSource(String rowImage, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder)
            throws Exception {
        try (ShopDatabase shop = new MySqlShop(folder.resolve("shop"), "mysql-5.7", rowImage);
                Pipeline pipeline = Scenario.pipeline("maxwell.yaml");
                Maxwell maxwell = new Maxwell(folder.resolve("maxwell"), shop, pipeline.topic(OrderStream.ORDERS))) {
            Scenario scenario = new Scenario(pipeline, shop, maxwell);
            scenario.snapshot();
            scenario.change();
            scenario.killAndReplay(scenario::change);
            scenario.truncateUnreported(() -> maxwell.bootstrap("payments"));
            scenario.change();
            scenario.outage();
            scenario.change();
            scenario.finish();
        }
    }
}
