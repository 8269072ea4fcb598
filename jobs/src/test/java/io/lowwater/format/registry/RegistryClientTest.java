package io.lowwater.format.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import io.lowwater.format.Decoder;
import io.lowwater.format.Decoding;
import io.lowwater.sensors.decode.ReadingDecoder;
import io.lowwater.sensors.reading.Reading;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryClientTest {
    @AutoClose
    private final LoopbackRegistry registry = new LoopbackRegistry();

    private final Settings settings = registry.settings("schema-registry.user=ann", "schema-registry.password=s3cret");
    private final Decoder<Reading> decoder = new ReadingDecoder(settings);
    private final byte[] message = Frames.reading(registry.avro(Frames.READING));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            500 | {'error_code':50001}             | is failing or overloaded (HTTP 500)
            503 | {'error_code':40403}             | is failing or overloaded (HTTP 503)
            429 | ``                               | is failing or overloaded (HTTP 429)
            401 | {'message':'not ann:s3cret'}     | refused the login (HTTP 401)
            403 | {'error_code':40301}             | denies access (HTTP 403)
            404 | <html>Not found</html>           | does not answer as a registry does (HTTP 404)
            404 | {'error_code':404}               | does not answer as a registry does (HTTP 404)
            302 | ``                               | does not answer as a registry does (HTTP 302)
            200 | <html>Please log in</html>       | does not answer as a registry does (HTTP 200)
            200 | {'schema':'cut o                 | does not answer as a registry does (HTTP 200)
            """)
    void anyOtherAnswerThanTheSchemaOrItsAbsenceIsRetried(int status, String body, String problem) {
        registry.fail(2, status, body);
        assertThatThrownBy(new RegistryClient(settings.schemaRegistry())::check)
                .isInstanceOf(RegistryUnavailable.class)
                .hasMessageContaining(problem)
                .hasMessageNotContaining("s3cret");
        assertThat(Decoding.of(decoder, message).records).hasSize(1);
        assertThat(registry.requests).containsExactly("/schemas/types", "/schemas/ids/1", "/schemas/ids/1");
    }

    @Test
    void aLastingFaultThrowsBeforeAnyOutcomeAndIsNotRemembered() {
        byte[] key = Frames.avro(registry.avro("'string'"), "'string'", "'a'");
        Decoding<Reading> outcomes = new Decoding<>();
        registry.fail(3, 503, "");
        assertThatThrownBy(() -> decoder.decode(Frames.message(key, message), outcomes))
                .isInstanceOf(RegistryUnavailable.class);
        decoder.decode(Frames.message(key, message), outcomes);
        assertThat(outcomes.records).hasSize(1);
        assertThat(outcomes.letters).isEmpty();
    }

    @Test
    void aCachedSchemaOutlivesTheRegistry() {
        Decoding.of(decoder, message);
        registry.close();
        assertThat(Decoding.of(decoder, message).records).hasSize(1);
        assertThatThrownBy(() -> Decoding.of(decoder, Frames.reading(2)))
                .isInstanceOf(RegistryUnavailable.class)
                .hasMessageContaining(registry.url() + " does not answer (ConnectException");
    }

    @Test
    void theLoginIsSentAndNeverPrinted(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("password"), "s3:crét\n");
        Settings fromFile = registry.settings("schema-registry.user=ann", "schema-registry.password-file=" + file);
        new RegistryClient(fromFile.schemaRegistry()).check();
        assertThat(registry.logins)
                .containsExactly("Basic " + Base64.getEncoder().encodeToString("ann:s3:crét".getBytes(UTF_8)));
        assertThat(fromFile.toString()).doesNotContain("crét");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            schema-registry.url      | https://ann:s3cret@registry | a URL without a login
            schema-registry.url      | registry:8081               | one URL
            schema-registry.url      | http://a:8081,http://b:8081 | one URL
            schema-registry.url      | http://registry:99999       | one URL
            schema-registry.url      | http://registry/a b         | one URL
            schema-registry.user     | ann                         | schema-registry.url needs a value
            schema-registry.password | s3cret                      | schema-registry.user needs a value
            """)
    void aBadSettingIsRefused(String key, String value, String problem) {
        assertThatThrownBy(() -> Settings.of(Map.of(key, value)))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(problem)
                .hasMessageNotContaining("s3cret");
    }
}
