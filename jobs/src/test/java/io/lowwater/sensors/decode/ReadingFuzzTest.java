package io.lowwater.sensors.decode;

import static io.lowwater.format.Damage.check;
import static io.lowwater.format.Damage.damage;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.ParsedOnce;
import io.lowwater.config.Settings;
import io.lowwater.flink.DecodedBatch;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoding;
import io.lowwater.sensors.reading.Reading;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;

class ReadingFuzzTest {
    private static final String READING = "{'sensor_id':'a','ts':1547718199,'temperature':-35.8,'x':[1,{'y':null}]}";

    private static final List<Settings> TIMES = List.of(
            ParsedOnce.settings(Map.of()),
            ParsedOnce.settings(Map.of("sensors.time", "ingestion", "sensors.valid.max", "9")));

    private static final Settings GATEWAY = ParsedOnce.settings(Map.of(
            "sensors.fields.sensor-id", "device.id",
            "sensors.fields.ts", "time",
            "sensors.measures.temperature.field", "object.t,object.°C,object.list[0]"));

    private static final Settings TWO_MEASURES = ParsedOnce.settings(
            Map.of("sensors.measures.temperature.field", "v.0", "sensors.measures.humidity.field", "o.h"));

    /** Members that shadow one another, or have the same path. The parser takes the last key for a valid escape. */
    private static final List<String> MEMBERS = List.of(
            "'v':{'0':1}",
            "'v':[2]",
            "'v.0':3",
            "'v':null",
            "'o':{'h':4}",
            "'o':{}",
            "'o.h':5",
            "'o':[{'h':6}]",
            "'x':[7]",
            "'\\u004ı':8");

    private final ReadingDecoder readings = new ReadingDecoder(ParsedOnce.settings(Map.of()));

    @Property(tries = 30_000, seed = "1")
    void anyDamagedReadingHasAnOutcomeThatCanBeStored(@ForAll long seed) {
        Random random = new Random(seed);
        String sound = List.of(READING, "[" + READING + "," + READING + "]", "a,2019-01-17 09:43:19,35.8")
                .get(random.nextInt(3));
        List<Reading> accepted = check(Decoding.of(readings, damage(sound, random)));
        Statistics.collect(accepted.isEmpty());
        Statistics.coverage(cases -> cases.check(false).count(count -> count > 300));
        for (Reading reading : accepted) {
            LateReading late = new LateReading(reading, 1);
            byte[] message = late.toMessage("t", "p");
            assertThat(Decoding.of(LateReading.decoder("p"), message).records).containsExactly(late);
            check(Decoding.of(LateReading.decoder("p"), damage(new String(message, UTF_8), random)));
        }
    }

    @Property(tries = 50_000, seed = "5")
    void aReadingIsTheSameWhateverTemplateTheOneBeforeLeft(@ForAll long seed) {
        Random random = new Random(seed);
        String sound = List.of(
                        READING,
                        "[{'ts':100000005,'temperature':0,'unit':'C', 'sensor_id' : 'b' },{'ts':6,'temperature':1}]",
                        "{'sensor_id':'x','sensor_id':'a','ts':1799999999999,'temperature':1.25,'ok':true}")
                .get(random.nextInt(3));
        byte[] next = damage(sound, random);
        Settings settings = TIMES.get(random.nextInt(TIMES.size()));
        ReadingDecoder taught = new ReadingDecoder(settings);
        assertThat(Decoding.of(taught, sound).records).hasSize(1);

        Decoding<Reading> fast = Decoding.of(taught, next);
        Decoding<Reading> plain = Decoding.of(new ReadingDecoder(settings), next);

        assertThat(fast.records).isEqualTo(plain.records);
        boolean matched = taught.matchMessage(next, Decoding.NOW) != null;
        Statistics.collect(matched);
        Statistics.coverage(cases -> cases.check(true).count(count -> count > 300));
        DecodedBatch<PackedReadings> packed = Packing.of(taught, next);
        assertThat(Packing.unpack(packed.records())).isEqualTo(plain.records);
        assertThat(packed.letters()).hasSameSizeAs(plain.letters);
        assertThat(fast.letters.stream().map(DeadLetter::detail).toList())
                .isEqualTo(plain.letters.stream().map(DeadLetter::detail).toList());
    }

    @Property(tries = 100_000, seed = "6")
    void aGatewaysMessageIsTheSameWhateverTemplateAnotherOneLeft(@ForAll long seed) {
        Random random = new Random(seed);
        long layout = random.nextLong();
        ReadingDecoder taught = new ReadingDecoder(GATEWAY);
        Decoding.of(taught, uplink(new Random(layout), random));
        String sound = uplink(new Random(random.nextInt(8) == 0 ? layout + 1 : layout), random);
        byte[] next = random.nextInt(3) == 0
                ? sound.replace('\'', '"').getBytes(UTF_8)
                : damage(new String(sound.getBytes(UTF_8), ISO_8859_1), random);
        if (random.nextInt(4) == 0) {
            next[random.nextInt(next.length)] = (byte) random.nextInt();
        }
        Statistics.collect(taught.matchMessage(next, Decoding.NOW) != null);
        Statistics.coverage(cases -> cases.check(true).count(count -> count > 5000));

        DecodedBatch<PackedReadings> packed = Packing.of(taught, next);
        Decoding<Reading> plain = Decoding.of(new ReadingDecoder(GATEWAY), next);

        assertThat(Packing.unpack(packed.records())).isEqualTo(plain.records);
        assertThat(Arrays.stream(
                        packed.records().idHashes(), 0, packed.records().size()))
                .containsExactlyElementsOf(plain.records.stream()
                        .map(reading -> reading.sensorId().hashCode())
                        .toList());
        assertThat(packed.letters().stream().map(DeadLetter::detail).toList())
                .isEqualTo(plain.letters.stream().map(DeadLetter::detail).toList());
    }

    @Property(tries = 30_000, seed = "7")
    void aMessageIsTheSameByTheTemplateThatItLeftItself(@ForAll long seed) {
        Random random = new Random(seed);
        String sound = Stream.generate(() -> MEMBERS.get(random.nextInt(MEMBERS.size())))
                .limit(1 + random.nextInt(4))
                .collect(Collectors.joining(",", "{'sensor_id':'a','ts':1547718199,", "}"));
        byte[] message = random.nextBoolean()
                ? sound.replace('\'', '"').getBytes(UTF_8)
                : damage(new String(sound.getBytes(UTF_8), ISO_8859_1), random);
        ReadingDecoder decoder = new ReadingDecoder(TWO_MEASURES);

        Decoding<Reading> plain = Decoding.of(decoder, message);
        Decoding<Reading> again = Decoding.of(decoder, message);

        Statistics.collect(decoder.matchMessage(message, Decoding.NOW) != null);
        Statistics.coverage(cases -> cases.check(true).count(count -> count > 300));
        assertThat(again.records).isEqualTo(plain.records);
        assertThat(again.letters).hasSameSizeAs(plain.letters);
    }

    @Test
    void aMessageWithVeryManyMembersLeavesNoTemplate() {
        byte[] message = ("{\"sensor_id\":\"a\",\"ts\":1547718199,\"temperature\":1" + ",\"a\":1".repeat(2000) + "}")
                .getBytes(UTF_8);

        assertThat(Decoding.of(readings, message).records).hasSize(1);
        assertThat(readings.matchMessage(message, Decoding.NOW)).isNull();
    }

    @Test
    void theScannerPassesJustTheCharactersThatAreUtf8() {
        CharsetDecoder decoder = UTF_8.newDecoder();
        for (int first = 0x80; first < 0x100; first++) {
            for (int second = 0x70; second < 0xD0; second++) {
                for (int tail : new int[] {0x4141, 0x8041, 0xBF41, 0x8080, 0xBFBF, 0x80C0}) {
                    byte[] text = {(byte) first, (byte) second, (byte) (tail >> 8), (byte) tail};
                    boolean valid = !decoder.reset()
                            .decode(ByteBuffer.wrap(text), CharBuffer.allocate(4), true)
                            .isError();
                    assertThat(JsonScanner.unescapedEnd(text, 0, text.length) == text.length)
                            .as(HexFormat.of().formatHex(text))
                            .isEqualTo(valid);
                }
            }
        }
    }

    /** The first source of randomness chooses which fields there are, and the second their values. */
    private static String uplink(Random layout, Random values) {
        String measure = oneOf(
                layout,
                "'t':%s",
                "'t':%s,'°C':%1$s1",
                "'t':null,'°C':%s",
                "'t':'%s'",
                "'°C':%s,'list':[]",
                "'list':[%s]",
                "'\\u0074':%s");
        return "{'time':'%s', 'device':{'name':'%s','id':'%s'},%s'object':{%s},'rx':%s}"
                .formatted(
                        oneOf(
                                values,
                                "2024-02-29T23:59:59Z",
                                "2024-05-01T12:30:00.123456789+08:00",
                                "2024-05-01T12:30:00.5-03:30",
                                "2024-05-01 12:30:60",
                                "1714521600"),
                        oneOf(values, "Kühlraum", "冷库 🧊", "a\\'b\\u00fc\\n", ""),
                        oneOf(values, "a1", "Süd-0123456789abcdef", "冷", "\u2003", "\\u0061"),
                        oneOf(layout, "", "'object':7,", "'empty':{ },"),
                        measure.formatted(oneOf(values, "21.5", "-0.0", "7", "1e2")),
                        oneOf(
                                values,
                                "[]",
                                "null",
                                "[{'snr':-7.5E+1,'ok':true}, {'ok':false,'in':[[],{}]}]",
                                "[NaN]",
                                "[".repeat(63) + "]".repeat(63),
                                "[".repeat(64) + "]".repeat(64)));
    }

    /** Favours the first choices, which are the usual ones, so that many messages suit a template. */
    private static String oneOf(Random random, String... choices) {
        return choices[Math.min(random.nextInt(choices.length), random.nextInt(choices.length))];
    }
}
