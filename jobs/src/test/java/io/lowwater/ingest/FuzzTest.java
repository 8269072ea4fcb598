package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.EpochUnit;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.result.IsoTime;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class FuzzTest {
    private static final List<String> PIECES = List.of(
            "\"",
            "{",
            "}",
            "[",
            "]",
            ",",
            ":",
            "\\",
            " ",
            "\0",
            "\377",
            "-",
            ".",
            "0",
            "9999999999999999999",
            "e999",
            "null",
            "true",
            "NaN",
            "\\u0000",
            "\\ud800",
            "{}",
            "[]",
            "\"\"",
            "\n");
    private static final String READING = "{'sensor_id':'a','ts':1547718199,'temperature':-35.8,'x':[1,{'y':null}]}";

    private static final List<Settings> TIMES =
            List.of(Settings.of(Map.of()), Settings.of(Map.of("sensors.time", "ingestion", "sensors.valid.max", "9")));

    private final ReadingDecoder readings = new ReadingDecoder(Settings.of(Map.of()));

    @Property(tries = 30_000, seed = "1")
    void anyDamagedReadingHasAnOutcomeThatCanBeStored(@ForAll long seed) {
        Random random = new Random(seed);
        String sound = List.of(READING, "[" + READING + "," + READING + "]", "a,2019-01-17 09:43:19,35.8")
                .get(random.nextInt(3));
        for (Reading reading : check(Decoding.of(readings, damage(sound, random)))) {
            LateReading late = new LateReading(reading, 1);
            byte[] message = LateMessages.of(late, "t", "p");
            assertThat(Decoding.of(LateDecoder.readings("p"), message).records).containsExactly(late);
            check(Decoding.of(LateDecoder.readings("p"), damage(new String(message, UTF_8), random)));
        }
    }

    @Property(tries = 30_000, seed = "2")
    void anyDamagedOrderHasAnOutcomeThatCanBeStored(@ForAll long seed) {
        Random random = new Random(seed);
        String format = List.of("json", "maxwell", "canal", "debezium").get(random.nextInt(4));
        byte[] damaged = damage(OrderDecoderTest.ONE_LINE.get(format), random);
        for (OrderRecord record : check(Decoding.of(OrderDecoderTest.decoder(format), damaged))) {
            LateOrder late = new LateOrder(OrderStream.LINES, record);
            byte[] message = LateMessages.of(late, "t", "p");
            assertThat(Decoding.of(LateDecoder.orders("p"), message).records).containsExactly(late);
            check(Decoding.of(LateDecoder.orders("p"), damage(new String(message, UTF_8), random)));
        }
    }

    @Property(tries = 50_000, seed = "3")
    void whatTheFastParserAcceptsJacksonReadsTheSame(@ForAll long seed) {
        byte[] bytes = damage(READING, new Random(seed));
        Json fast = new Json();
        if (new FastJson(fast).read(bytes, 0, bytes.length)) {
            Json plain = new Json();
            PlainJson.read(bytes, 0, bytes.length, plain);
            assertThat(outline(fast, Json.ROOT)).isEqualTo(outline(plain, Json.ROOT));
        }
    }

    @Property(tries = 50_000, seed = "5")
    void aReadingIsTheSameWhateverTemplateTheOneBeforeLeft(@ForAll long seed) {
        Random random = new Random(seed);
        String sound = List.of(
                        READING,
                        "[{'ts':5,'temperature':0,'unit':'C', 'sensor_id' : 'b' },{'ts':6,'temperature':1}]",
                        "{'sensor_id':'x','sensor_id':'a','ts':1799999999999,'temperature':1.25,'ok':true}")
                .get(random.nextInt(3));
        byte[] next = damage(sound, random);
        Settings settings = TIMES.get(random.nextInt(TIMES.size()));
        ReadingDecoder taught = new ReadingDecoder(settings);
        assertThat(Decoding.of(taught, sound).records).hasSize(1);

        Decoding<Reading> fast = Decoding.of(taught, next);
        Decoding<Reading> plain = Decoding.of(new ReadingDecoder(settings), next);

        assertThat(fast.records).isEqualTo(plain.records);
        Batcher<Reading> batcher = taught.batcher();
        if (batcher.addIfUsual(next, Decoding.NOW, 1, 2, 3) != Batcher.UNUSUAL) {
            assertThat(batcher.take()).isEqualTo(plain.records);
            assertThat(plain.letters).isEmpty();
        }
        assertThat(fast.letters.stream().map(DeadLetter::detail).toList())
                .isEqualTo(plain.letters.stream().map(DeadLetter::detail).toList());
    }

    @Property(tries = 20_000, seed = "4")
    void fastNumbersAndTimesEqualThePlainOnes(@ForAll long seed) {
        Random random = new Random(seed);
        long digits = random.nextLong() >> random.nextInt(64);
        String number = BigDecimal.valueOf(digits, random.nextInt(16)).toPlainString();
        String epoch = Long.toString(Math.floorMod(digits, 1_700_000_000_000_000_000L));
        byte[] bytes = ("[" + number + "," + epoch + "]").getBytes(UTF_8);
        Json json = new Json();
        json.read(bytes, 0, bytes.length);
        Field field = new Field("f", "s");
        Times times = new Times(ZoneOffset.UTC, EpochUnit.AUTO);

        assertThat(Double.valueOf(field.reading(json, 1))).isEqualTo(Double.valueOf(Numbers.reading("f", number)));
        assertThat(field.time(times, json, 2)).isEqualTo(times.parse(epoch));
        long millis = digits % (2 * Limits.LATEST_TIME);
        assertThat(IsoTime.of(millis)).isEqualTo(Instant.ofEpochMilli(millis).toString());
    }

    private static <T> List<T> check(Decoding<T> outcomes) {
        assertThat(outcomes.records.size() + outcomes.letters.size() + outcomes.skipped)
                .isPositive();
        outcomes.letters.forEach(letter -> assertThat(letter.detail()).doesNotContainPattern("[\\p{Cc}\\p{Cs}]"));
        return outcomes.records;
    }

    private static byte[] damage(String sound, Random random) {
        StringBuilder text = new StringBuilder(sound.replace('\'', '"'));
        for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(text.length() + 1);
            text.replace(
                    at,
                    at + random.nextInt(3),
                    random.nextInt(4) == 0 ? "" : PIECES.get(random.nextInt(PIECES.size())));
        }
        return text.toString().getBytes(ISO_8859_1);
    }

    private static String outline(Json json, int node) {
        StringBuilder text = new StringBuilder(json.name(node) + " " + json.type(node) + " " + json.text(node) + " (");
        for (int member = json.first(node); member != Json.ABSENT; member = json.next(node, member)) {
            text.append(outline(json, member));
        }
        return text + ")";
    }
}
