package io.lowwater.format.registry;

import static io.lowwater.format.registry.Frames.READING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.BuiltInRow;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Decoders;
import io.lowwater.format.Decoder;
import io.lowwater.format.Decoding;
import io.lowwater.format.Framing;
import io.lowwater.format.Message;
import io.lowwater.sensors.decode.ReadingDecoder;
import io.lowwater.sensors.reading.Reading;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegistryFramingTest {
    @AutoClose
    private final LoopbackRegistry registry = new LoopbackRegistry();

    private final Decoder<Reading> readings = new ReadingDecoder(registry.settings());

    @Test
    void aTopicMayMixAvroJsonSchemaAndPlainText() {
        byte[] json = "{\"sensor_id\":\"a\",\"ts\":1547718199,\"temperature\":-18.2}".getBytes(UTF_8);
        List<Reading> expected = Decoding.of(readings, json).records;
        assertThat(expected).hasSize(1);
        assertThat(registry.requests).isEmpty();

        for (byte[] message : List.of(
                Frames.reading(registry.avro(READING)),
                Frames.framed(registry.other("JSON", "{'type':'object'}"), json),
                Frames.avro(registry.avro("'string'"), "'string'", "'a,1547718199,-18.2'"))) {
            assertThat(Decoding.of(readings, message).records).isEqualTo(expected);
            assertThat(Decoding.of(readings, message).records).isEqualTo(expected);
        }
        assertThat(registry.requests).containsExactly("/schemas/ids/1", "/schemas/ids/2", "/schemas/ids/3");
    }

    @Test
    void withoutARegistryTheDeadLetterNamesTheSetting() {
        Settings none = Settings.of(Map.of());
        for (Decoder<?> decoder : List.of(new ReadingDecoder(none), Decoders.of(none, "orders"))) {
            assertThat(refusal(decoder, Frames.reading(7)))
                    .startsWith("unknown_schema")
                    .contains("schema 7", "set schema-registry.url");
        }
    }

    @Test
    void aDeadLetterKeepsTheBytesThatWereSent() {
        byte[] message = Frames.avro(registry.avro(READING), READING, "{'sensor_id':'a','ts':1,'temperature':null}");
        assertThat(Decoding.of(readings, message).letters).singleElement().satisfies(letter -> {
            assertThat(letter.detail()).isEqualTo("temperature is null");
            assertThat(letter.payload()).isEqualTo(message);
        });
    }

    @Test
    void aBadRecordInAnArrayCostsOnlyItself() {
        String schema = "{'type':'array','items':" + READING + "}";
        Decoding<Reading> outcomes = Decoding.of(readings, Frames.avro(registry.avro(schema), schema, """
                [{'sensor_id':'a','ts':1,'temperature':{'float':'NaN'}},{'sensor_id':'b','ts':1,'temperature':{'float':1}}]"""));
        assertThat(outcomes.records).extracting(Reading::sensorId).containsExactly("b");
        assertThat(outcomes.letters).singleElement().matches(letter -> letter.reason()
                .equals("bad_number"));
    }

    @Test
    void anOrderKeepsItsExactMoneyItsWallClockTimeAndItsOtherFields() {
        String schema = """
                {'type':'record','name':'Order','fields':[{'name':'order_id','type':'long'},
                  {'name':'ts','type':{'type':'long','logicalType':'local-timestamp-millis'}},
                  {'name':'total_amount','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}},
                  {'name':'deliver_on','type':{'type':'int','logicalType':'date'}}]}""";
        byte[] message = Frames.avro(
                registry.avro(schema),
                schema,
                "{'order_id':5,'ts':1710403200000,'total_amount':'\\u0007\\u00d0','deliver_on':19796}");
        Settings settings = registry.settings("time-zone=+08:00");
        Change change =
                Decoding.of(Decoders.of(settings, "orders"), message).records.get(0);
        BuiltInRow order = BuiltInRow.of(settings, "orders", change.row().values(), change.place());
        assertThat(List.of(order.orderId(), Times.iso(order.ts()), order.amount(), order.extra()))
                .containsExactly("5", "2024-03-14T00:00:00Z", "20.00", "{\"deliver_on\":\"2024-03-14\"}");
    }

    @Test
    void aSchemaMayReferToOthersThatShareOne() {
        registry.subject("shop/id 1", "{'type':'enum','name':'shop.Id','symbols':['x','y']}");
        registry.subject(
                "device", "{'type':'record','name':'D','fields':[{'name':'id','type':'shop.Id'}]}", "shop/id 1");
        int id = registry.avro("""
                {'type':'record','name':'with-hyphen','fields':[{'name':'device','type':'D'},
                  {'name':'kind','type':'shop.Id','default':7}]}""", "device", "shop/id 1");
        assertThat(unframe(null, Frames.framed(id, new byte[] {2, 0})).text())
                .asString(UTF_8)
                .isEqualTo("{\"device\":{\"id\":\"y\"},\"kind\":\"x\"}");
    }

    @Test
    void oneIdMeansAnotherSchemaForEachSubjectInAnotherContext() {
        registry.avro(symbol("default"));
        registry.serve("/schemas/ids/1?subject=east-value", Map.of("schema", symbol("eastValue")));
        registry.serve("/schemas/ids/1?subject=east-key", Map.of("schema", symbol("eastKey")));
        byte[] framed = Frames.framed(1, new byte[] {0});
        Framing framing = RegistryFraming.plain(registry.settings(), true);

        assertThat(Stream.of("west", "east", "west")
                        .map(topic -> framing.unframe(new Message(topic, 1, 2, 3, 4, framed, framed), framed))
                        .map(read -> new String(read.message().key(), UTF_8) + " " + new String(read.text(), UTF_8)))
                .containsExactly("default default", "eastKey eastValue", "default default");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReferenceIsLookedUpInTheContextOfTheSchemaThatHasIt(boolean registryNamesTheSubject) {
        registry.subject("Symbol", symbol("default"));
        registry.subject(":.east:Symbol", symbol("east"));
        registry.subject(":.east:Outer", record("Outer", "Symbol"), "Symbol");
        Map<String, Object> answer = new HashMap<>(
                Map.of("schema", record("Top", "Outer"), "references", List.of(reference("Outer", "Outer", 1))));
        if (registryNamesTheSubject) {
            answer.put("subject", ":.east:topic-value");
        } else {
            registry.serve(
                    "/schemas/ids/1/versions?subject=topic-value&deleted=true",
                    List.of(Map.of("subject", ":.east:topic-value", "version", 1)));
        }
        registry.serve("/schemas/ids/1?subject=topic-value", answer);

        assertThat(unframe(null, Frames.framed(1, new byte[] {0})).text())
                .asString(UTF_8)
                .isEqualTo("{\"Outer\":{\"Symbol\":\"east\"}}");
    }

    @Test
    void ofTwoVersionsOfOneTypeTheFirstCounts() {
        registry.subject("Symbol", symbol("first"));
        registry.serve("/subjects/Symbol/versions/2", Map.of("schema", symbol("second")));
        registry.subject("Outer", record("Outer", "Symbol"), "Symbol");
        registry.serve(
                "/schemas/ids/1",
                Map.of(
                        "schema",
                        record("Top", "Outer", "Symbol"),
                        "references",
                        List.of(reference("Outer", "Outer", 1), reference("Symbol", "Symbol", 2))));

        assertThat(unframe(null, Frames.framed(1, new byte[] {0, 0})).text())
                .asString(UTF_8)
                .isEqualTo("{\"Outer\":{\"Symbol\":\"first\"},\"Symbol\":\"first\"}");
    }

    @Test
    void aSchemaThatCannotBeUsedIsADeadLetterThatSaysWhy() {
        assertThat(refusal(readings, Frames.reading(99)))
                .startsWith("unknown_schema: schema 99 is not in the registry");
        assertThat(refusal(readings, Frames.reading(0))).contains("ids of eight bytes");
        assertThat(refusal(readings, Frames.reading(registry.other("PROTOBUF", "message A {}"))))
                .contains("is Protobuf");
        assertThat(refusal(readings, Frames.reading(registry.avro("'Undefined'"))))
                .contains("is not valid Avro");
        assertThat(refusal(readings, Frames.reading(registry.avro("'D'", "gone"))))
                .contains("the subject 'gone'");
    }

    @Test
    void anIdThatWasUnknownIsReadAsSoonAsItIsRegistered() {
        assertThat(refusal(readings, Frames.reading(1))).startsWith("unknown_schema");
        byte[] message = Frames.reading(registry.avro(READING));
        Decoding<Reading> outcomes = new Decoding<>();
        readings.decode(new Message("topic", 1, 2, 3, System.currentTimeMillis(), message), outcomes);
        assertThat(outcomes.records).hasSize(1);
    }

    @Test
    void aBacklogWithAnUnknownIdDoesNotAskForEachMessage() {
        Decoding<Reading> outcomes = new Decoding<>();
        Message message = new Message("topic", 1, 2, 3, 0, Frames.reading(1));
        for (int i = 0; i < 1000; i++) {
            readings.decode(message, outcomes);
        }
        assertThat(outcomes.letters).hasSize(1000);
        assertThat(registry.requests).hasSizeLessThan(100);
    }

    @Test
    void theCacheDropsTheSchemaThatWasUsedLongestAgo() {
        String large = READING.replace("'name':'Reading'", "'name':'Reading','doc':'" + "x".repeat(1_500_000) + "'");
        for (int i = 0; i < 3; i++) {
            registry.avro(large);
        }
        for (int id : List.of(1, 2, 1, 3, 1, 2)) {
            assertThat(Decoding.of(readings, Frames.reading(id)).records).hasSize(1);
        }
        assertThat(registry.requests)
                .containsExactly("/schemas/ids/1", "/schemas/ids/2", "/schemas/ids/3", "/schemas/ids/2");
    }

    @Test
    void aFramedKeyBecomesItsTextAndTheHeadersStay() {
        byte[] value = Frames.reading(registry.avro(READING));
        Map<String, byte[]> keys = Map.of(
                "sensor é", Frames.avro(registry.avro("'string'"), "'string'", "'sensor é'"),
                "42", Frames.avro(registry.avro("'long'"), "'long'", "42"),
                "b", Frames.framed(registry.other("JSON", "{}"), "\"b\"".getBytes(UTF_8)));
        keys.forEach((text, key) ->
                assertThat(unframe(key, value).message().key()).asString(UTF_8).isEqualTo(text));

        Message message = new Message("t", 1, 2, 3, 4, null, value, List.of(new RecordHeader("h", new byte[] {1})));
        assertThat(RegistryFraming.plain(registry.settings(), true)
                        .unframe(message, value)
                        .message())
                .isEqualTo(message);
    }

    @Test
    void aBinaryKeyThatStartsWithZeroStaysAsItIs() {
        byte[] value = Frames.reading(registry.avro(READING));
        for (long number : List.of(42L, 20_000_000L, 1547718199000L)) {
            byte[] key = ByteBuffer.allocate(Long.BYTES).putLong(number).array();
            assertThat(unframe(key, value).message().key()).isEqualTo(key);
        }
        assertThat(registry.requests).doesNotContain("/schemas/ids/0");
    }

    @Test
    void aKeyThatNothingReadsCostsNoRequest() {
        byte[] value = Frames.reading(registry.avro(READING));
        RegistryFraming.plain(registry.settings(), false).unframe(Frames.message(Frames.reading(9), value), value);
        assertThat(registry.requests).containsExactly("/schemas/ids/1");
    }

    /** An enum with one symbol, so that the same byte reads as another text under each such schema. */
    private static String symbol(String only) {
        return "{'type':'enum','name':'Symbol','symbols':['" + only + "']}";
    }

    /** A record with a field of each of the types, named after it. */
    private static String record(String name, String... types) {
        return Stream.of(types)
                .map("{'name':'%1$s','type':'%1$s'}"::formatted)
                .collect(Collectors.joining(",", "{'type':'record','name':'" + name + "','fields':[", "]}"));
    }

    private static Map<String, Object> reference(String name, String subject, int version) {
        return Map.of("name", name, "subject", subject, "version", version);
    }

    private Framing.Unframed unframe(byte[] key, byte[] value) {
        return RegistryFraming.plain(registry.settings(), true).unframe(Frames.message(key, value), value);
    }

    private static String refusal(Decoder<?> decoder, byte[] message) {
        Decoding<?> outcomes = Decoding.of(decoder, message);
        assertThat(outcomes.letters).hasSize(1);
        assertThat(outcomes.letters.get(0).payload()).isEqualTo(message);
        return outcomes.letters.get(0).reason() + ": " + outcomes.letters.get(0).detail();
    }
}
