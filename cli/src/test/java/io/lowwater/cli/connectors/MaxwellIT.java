package io.lowwater.cli.connectors;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.LowwaterException;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Slow;
import io.lowwater.cli.testing.TopicConfigs;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Path;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real Maxwell on MySQL 5.7, with whole rows in the log and with only the changed columns. */
@Tag("ci")
@Order(Slow.FIRST)
class MaxwellIT {
    @ParameterizedTest
    @ValueSource(strings = {"FULL", "MINIMAL"})
    void theDwdLayerEqualsTheJoinInTheSource(String rowImage, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder)
            throws Exception {
        try (ShopDatabase shop = new MySqlShop(folder.resolve("shop"), "mysql-5.7", rowImage);
                Pipeline pipeline = Scenario.pipeline("maxwell.yaml");
                Maxwell maxwell =
                        new Maxwell(folder.resolve("maxwell"), shop, pipeline.topic(StreamDeclaration.ORDERS))) {
            Scenario scenario = new Scenario(pipeline, shop, maxwell);
            scenario.snapshot();
            scenario.change();
            scenario.killAndReplay(scenario::change);
            changeWhileKafkaRefuses(pipeline, shop, maxwell);
            scenario.change();
            scenario.truncateUnreported();
            scenario.change();
            scenario.outage();
            scenario.change();
            scenario.finish();
            checkValuesThatMaxwellCannotSendAsTheyAre(pipeline, shop, maxwell);
        }
    }

    /** The broker is shared, so it cannot be stopped. Instead the topic refuses every message, as too old. */
    private static void changeWhileKafkaRefuses(Pipeline pipeline, ShopDatabase shop, Maxwell maxwell)
            throws Exception {
        String topic = pipeline.topic(StreamDeclaration.ORDERS);
        TopicConfigs.set(pipeline, topic, "message.timestamp.before.max.ms", 0);
        shop.execute("update orders set status = 'while refused'");
        Pipeline.eventually()
                .untilAsserted(() -> assertThatThrownBy(maxwell::checkAlive).isInstanceOf(LowwaterException.class));
        TopicConfigs.set(pipeline, topic, "message.timestamp.before.max.ms", Long.MAX_VALUE);
        maxwell.resume();
    }

    private static void checkValuesThatMaxwellCannotSendAsTheyAre(Pipeline pipeline, ShopDatabase shop, Maxwell maxwell)
            throws Exception {
        shop.execute("set sql_mode = ''");
        shop.execute("alter table orders modify note mediumtext");
        shop.execute("insert into orders (order_id, ts, user_id, total_amount, status, deliver_on) "
                + "values (999999999, '2024-05-01', 'zero', 1, 'new', '0000-00-00')");
        Pipeline.eventually().untilAsserted(() -> assertThat(pipeline.rows(
                        "select order_extra ->> 'deliver_on' from dwd_order_detail_outer where user_id = 'zero'"))
                .containsExactly("null"));

        shop.execute("update orders set note = repeat('x', 2000000) where user_id = 'zero'");
        Pipeline.eventually()
                .untilAsserted(() -> assertThat(pipeline.cli("status").out())
                        .contains("Maxwell sent only the key of a row of 'orders'"));
        maxwell.checkAlive();
    }
}
