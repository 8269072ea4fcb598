package io.lowwater.cli.connectors;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Ports;
import io.lowwater.config.RegistrySettings;
import io.lowwater.config.Secret;
import io.lowwater.format.registry.RegistryClient;
import io.lowwater.format.registry.RegistryUnavailable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/** A real Apicurio Registry on loopback, which keeps its schemas in memory. Single quotes stand for double ones. */
public final class Apicurio implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final int port = Ports.any();
    private final ChildProcess process;

    public Apicurio(Path folder) {
        process = Tools.java(
                List.of("apicurio"),
                folder,
                "-Dquarkus.http.host=" + Ports.LOOPBACK,
                "-Dquarkus.http.port=" + port,
                "-jar",
                Tools.install("apicurio") + "/registry.jar");
        process.awaitReady(this::answers);
    }

    public int port() {
        return port;
    }

    /** The root of the Confluent-compatible API, at the registry's port or a proxy's. */
    public static String url(int port) {
        return "http://" + Ports.LOOPBACK + ":" + port + "/apis/ccompat/v6";
    }

    /** Registers a schema that refers to the first version of each further subject, and returns its id. */
    public int register(String subject, String type, String schema, String... referred) throws Exception {
        List<?> references = List.of(referred).stream()
                .map(name -> Map.of("name", name, "subject", name, "version", 1))
                .toList();
        String body = JSON.writeValueAsString(
                Map.of("schemaType", type, "schema", schema.replace('\'', '"'), "references", references));
        HttpResponse<String> answer = HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create(url(port) + "/subjects/" + subject + "/versions"))
                                .version(HttpClient.Version.HTTP_1_1)
                                .header("Content-Type", "application/vnd.schemaregistry.v1+json")
                                .POST(HttpRequest.BodyPublishers.ofString(body))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return JSON.readTree(answer.body()).get("id").asInt();
    }

    /** Frames a value that is given in Avro's JSON encoding. */
    public static byte[] avro(int id, String schemaText, String value) throws IOException {
        Schema schema = new Schema.Parser().parse(schemaText.replace('\'', '"'));
        Object datum = new GenericDatumReader<>(schema)
                .read(null, DecoderFactory.get().jsonDecoder(schema, value.replace('\'', '"')));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new GenericDatumWriter<>(schema).write(datum, EncoderFactory.get().directBinaryEncoder(bytes, null));
        return framed(id, bytes.toByteArray());
    }

    public static byte[] framed(int id, byte[] payload) {
        return ByteBuffer.allocate(5 + payload.length)
                .put((byte) 0)
                .putInt(id)
                .put(payload)
                .array();
    }

    @Override
    public void close() {
        process.kill();
    }

    private boolean answers() {
        try {
            new RegistryClient(new RegistrySettings(url(port), "", new Secret(""))).check();
            return true;
        } catch (RegistryUnavailable notYet) {
            return false;
        }
    }
}
