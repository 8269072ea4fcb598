package io.lowwater.cli.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Proxy;
import io.lowwater.config.StreamDeclaration;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The jobs and the commands with a real schema registry. */
@Tag("ci")
@Execution(ExecutionMode.SAME_THREAD)
class SchemaRegistryIT {
    private static final String READING = """
            {'type':'record','name':'Reading','fields':[{'name':'sensor_id','type':'string'},
              {'name':'ts','type':{'type':'long','logicalType':'timestamp-millis'}},{'name':'temperature','type':'float'}]}""";
    private static final String MONEY =
            "{'type':'fixed','name':'Money','size':2,'logicalType':'decimal','precision':4,'scale':2}";
    private static final String ORDER = """
            {'type':'record','name':'Order','fields':[{'name':'order_id','type':'long'},{'name':'ts','type':'long'},
              {'name':'total_amount','type':%s}]}""";
    private static final String WINDOWS = "select sensor_id, min_temperature, readings from sensor_windows order by 1";
    private static final String LETTERS = "select reason, detail from dead_letters order by kafka_offset";

    private static Apicurio registry;
    private static int readingId;

    @BeforeAll
    static void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        registry = new Apicurio(folder);
        readingId = registry.register("readings-value", "AVRO", READING);
    }

    @AfterAll
    static void stop() {
        registry.close();
    }

    @Test
    void readingsAndOrdersAreReadByTheirSchemas() throws Exception {
        registry.register("Money", "AVRO", MONEY);
        int orderId = registry.register("orders-value", "AVRO", ORDER.formatted("'Money'"), "Money");
        int jsonId = registry.register(
                "lines-value", "JSON", "{'$schema':'http://json-schema.org/draft-07/schema#','type':'object'}");
        int protobufId = registry.register("other-value", "PROTOBUF", "syntax = 'proto3'; message A { string a = 1; }");
        try (Pipeline pipeline = Pipeline.with("schema-registry.url=" + Apicurio.url(registry.port()))) {
            pipeline.start(Job.values());
            send(pipeline, readingId, "a");
            send(pipeline, 9999, "a");
            send(pipeline, protobufId, "a");
            pipeline.readings("a,1547718199,3");
            String order = "{'order_id':1,'ts':1547718199000,'total_amount':'\\u0007\\u00cf'}";
            pipeline.send(
                    pipeline.topic(StreamDeclaration.ORDERS),
                    0,
                    null,
                    Apicurio.avro(orderId, ORDER.formatted(MONEY), order));
            byte[] line = "{\"order_id\":1,\"line_id\":2,\"ts\":1547718200}".getBytes(UTF_8);
            pipeline.send(pipeline.topic(StreamDeclaration.LINES), 0, null, Apicurio.framed(jsonId, line));
            pipeline.await();

            assertThat(pipeline.rows(WINDOWS)).containsExactly("a -18.2 2");
            assertThat(pipeline.rows("select order_id, total_amount, line_id from dwd_order_detail"))
                    .containsExactly("1 19.99 2");
            assertThat(pipeline.rows(LETTERS))
                    .satisfiesExactly(
                            letter ->
                                    assertThat(letter).startsWith("unknown_schema schema 9999 is not in the registry"),
                            letter -> assertThat(letter).contains("is Protobuf"));
            pipeline.cli("verify").verifiedRows();

            pipeline.set("schema-registry.url=http://127.0.0.1:" + registry.port());
            assertThat(pipeline.cli("check").exits(1).out()).contains("does not answer as a registry", "/apis/ccompat");
        }
    }

    @Test
    void aJobWaitsForARegistryThatIsAwayAndCanBeCancelledMeanwhile() throws Exception {
        try (Proxy proxy = new Proxy(registry.port());
                Pipeline pipeline = Pipeline.ofSensors("schema-registry.url=" + Apicurio.url(proxy.port()))) {
            proxy.setAway(true);
            send(pipeline, readingId, "a");
            pipeline.start(Job.SENSORS);
            Pipeline.eventually().until(SchemaRegistryIT::aTaskWaits);
            String away = "the schema registry at " + Apicurio.url(proxy.port()) + " does not answer";
            assertThat(pipeline.cli("check").exits(1).out()).contains(away);
            assertThat(pipeline.cli("status").out()).contains(away);
            assertThat(pipeline.cli("verify").err()).contains(away);

            pipeline.stop(Job.SENSORS);
            Pipeline.eventually().until(() -> !aTaskWaits());
            pipeline.start(Job.SENSORS);
            Pipeline.eventually().until(SchemaRegistryIT::aTaskWaits);
            proxy.setAway(false);
            send(pipeline, readingId, "b");
            pipeline.awaitRunningJobs();
            assertThat(pipeline.rows(WINDOWS)).containsExactly("a -18.2 1", "b -18.2 1");
            assertThat(pipeline.rows(LETTERS)).isEmpty();
        }
    }

    @Test
    void messagesThatCameBeforeTheSettingAreRepairedWithIt() throws Exception {
        try (Pipeline pipeline = Pipeline.ofSensors().start(Job.SENSORS)) {
            send(pipeline, readingId, "a");
            pipeline.awaitRunningJobs().stop(Job.SENSORS);
            assertThat(pipeline.rows(LETTERS)).singleElement().asString().contains("set schema-registry.url");

            pipeline.set("schema-registry.url=" + Apicurio.url(registry.port())).start(Job.SENSORS, Job.RECONCILE);
            pipeline.readings("b,1547719199,3").awaitRunningJobs();
            pipeline.cli("verify", "--repair").ok();
            assertThat(pipeline.rows(WINDOWS)).containsExactly("a -18.2 1", "b 3 1");
            assertThat(pipeline.rows(LETTERS)).isEmpty();
        }
    }

    private static void send(Pipeline pipeline, int schemaId, String sensor) throws Exception {
        String reading = "{'sensor_id':'" + sensor + "','ts':1547718199000,'temperature':-18.2}";
        pipeline.send(pipeline.settings().sensors().topic(), 0, null, Apicurio.avro(schemaId, READING, reading));
        pipeline.flush();
    }

    /** The shared cluster runs in this JVM. */
    private static boolean aTaskWaits() {
        return Thread.getAllStackTraces().values().stream().flatMap(Stream::of).anyMatch(frame -> frame.getClassName()
                .equals("io.lowwater.flink.RegistryRetry"));
    }
}
