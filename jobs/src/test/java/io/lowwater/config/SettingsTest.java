package io.lowwater.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class SettingsTest {
    @Test
    void theVariablesOfAKubernetesServiceAreNoSettingsButAMistypedOneIsRefused() {
        Map<String, String> pod = Map.of(
                "LOWWATER_SERVICE_HOST", "127.0.0.2",
                "LOWWATER_PORT", "tcp://127.0.0.2:8081",
                "LOWWATER_POSTGRES_SERVICE_PORT", "5432",
                "LOWWATER_POSTGRES_SERVICE_PORT_SQL_TLS", "5432",
                "LOWWATER_POSTGRES_PORT", "tcp://127.0.0.3:5432",
                "LOWWATER_POSTGRES_PORT_5432_TCP", "tcp://127.0.0.3:5432",
                "LOWWATER_POSTGRES_PORT_5432_TCP_ADDR", "127.0.0.3",
                "LOWWATER_STATS_PORT_8125_UDP_PROTO", "udp",
                "LOWWATER_KAFKA_PROPERTIES_SASL_KERBEROS_SERVICE_NAME", "kafka");
        assertThat(new SettingsOptions().given(pod))
                .isEqualTo(Map.of("kafka.properties.sasl.kerberos.service.name", "kafka"));
        assertThatThrownBy(() -> new SettingsOptions().given(Map.of("LOWWATER_POSTGRES_PORT", "5433")))
                .hasMessageContaining("unknown variable LOWWATER_POSTGRES_PORT");
    }

    @Test
    void setOverridesTheEnvironmentWhichOverridesTheFile(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(
                folder.resolve("a.yaml"), "name: file\nsensors:\n  topic: file\n  late-topic: file\n");
        SettingsOptions options = CommandLine.populateCommand(new SettingsOptions(), "--set", "name=set");
        Settings settings = Settings.of(options.given(
                Map.of("LOWWATER_CONFIG", file.toString(), "LOWWATER_NAME", "env", "LOWWATER_SENSORS_TOPIC", "env")));

        assertThat(settings.name()).isEqualTo("set");
        assertThat(settings.sensors().topic()).isEqualTo("env");
        assertThat(settings.sensors().lateTopic()).isEqualTo("file");
    }

    @ParameterizedTest
    @CsvSource({
        "sensors.window.sise, 1s, sensors.window.size",
        "sensors.window.size, 15, sensors.window.size",
        "sensors.window.slide, 1h, longer than",
        "time-zone, Europe/Berlim, Europe/Berlin",
        "orders.lines.lower, 6s, above orders.lines.upper",
        "orders.cdc.topic, db, orders.format",
        "sensors.topic, orders, two settings"
    })
    void aBadSettingIsNamed(String key, String value, String message) {
        assertThatThrownBy(() -> Settings.of(Map.of(key, value)))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(message);
    }

    @Test
    void secretsDoNotPrint() {
        Settings settings = Settings.of(Map.of(
                "postgres.password", "s3cret",
                "postgres.url", "jdbc:postgresql://db/x?password=s3cret",
                "kafka.properties.sasl.jaas.config", "password=\"s3cret\""));
        assertThat(settings + settings.postgres().address() + settings.kafka().withoutSecrets("no key s3cret"))
                .doesNotContain("s3cret");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a!=x and b!=y",
                "a=x or b=y",
                "a>=5",
                "a==b",
                "a<>b",
                "a=x && b",
                "a=x and b is null",
                "not a=x",
                "a=x,,y",
                "a='x' y",
                "a="
            })
    void aFilterThatCannotBeParsedWholeIsRefused(String filter) {
        assertThatThrownBy(() -> Settings.of(Map.of("orders.filter", filter))).hasMessageContaining("one condition");
    }

    @Test
    void aFiltersValuesMayBeQuoted() {
        assertThat(Settings.of(Map.of("orders.filter", "kind != rock and roll, 'a=b,c' ,\"\"")).dwd().stream(
                                StreamDeclaration.ORDERS)
                        .filter())
                .isEqualTo(new StreamSettings.RowFilter("kind", true, Set.of("rock and roll", "a=b,c", ""), Set.of()));
    }
}
