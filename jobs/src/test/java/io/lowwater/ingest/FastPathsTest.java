package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.config.Settings;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Each shortcut against the plain way to the same value. {@link FuzzTest} does so for damaged input. */
class FastPathsTest {
    private static final ObjectMapper JACKSON =
            new ObjectMapper().enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);
    private static final List<Settings> SETTINGS = List.of(
            Settings.of(Map.of()),
            Settings.of(Map.of("sensors.valid.min", "-5", "sensors.valid.max", "900")),
            Settings.of(Map.of("sensors.time", "ingestion")));

    @Property(tries = 30_000, seed = "1")
    void wordsFindWhatALoopOverTheBytesFinds(@ForAll long seed) {
        Random random = new Random(seed);
        byte[] bytes = new byte[random.nextInt(20)];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (random.nextInt(6) == 0 ? random.nextInt(256) : '0' + random.nextInt(10));
        }
        int at = random.nextInt(bytes.length + 1);
        String text = new String(Arrays.copyOfRange(bytes, at, at + Long.BYTES), ISO_8859_1);
        String digits = text.split("[^0-9]", -1)[0];
        String plain = text.split("[\"\\\\\\x00-\\x1F\\x80-\\xFF]", -1)[0];
        long word = Words.at(bytes, at);

        assertThat(Words.digits(word)).isEqualTo(digits.length());
        assertThat(Words.append(7, word, digits.length())).isEqualTo(Long.parseLong("7" + digits));
        assertThat(Words.plainBytes(word)).isEqualTo(plain.length());
        if (!plain.isEmpty()) {
            assertThat(Words.hash("id".hashCode(), word, plain.length())).isEqualTo(("id" + plain).hashCode());
        }
    }

    @Property(tries = 300, seed = "2")
    void theShortcutGivesWhatAFreshDecoderGivesOrLeavesTheMessage(@ForAll long seed) {
        Random random = new Random(seed);
        Settings settings = SETTINGS.get(random.nextInt(SETTINGS.size()));
        String form = List.of(
                        "{'sensor_id':'%1$s','ts':%2$s,'temperature':%3$s}",
                        "{ 'temperature' : %3$s, 'a rather long name': 'x', 'ts' : %2$s, 'n': 1, 'sensor_id':'%1$s' }")
                .get(random.nextInt(2))
                .replace('\'', '"');
        ReadingDecoder taught = new ReadingDecoder(settings);
        Decoding.of(taught, form.formatted("a", 5, 1));
        Batcher<Reading> batcher = taught.batcher();
        List<Reading> expected = new ArrayList<>();
        int shortcuts = 0;
        for (int i = 0; i < 100; i++) {
            String ts = random.nextInt(9) == 0 ? number(random) : digits(random, 1 + random.nextInt(20));
            byte[] message = form.formatted(id(random), ts, number(random)).getBytes(UTF_8);
            List<Reading> plain = Decoding.of(new ReadingDecoder(settings), message).records;
            expected.addAll(plain);

            long time = batcher.addIfUsual(message, Decoding.NOW, 1, 2, 3);
            if (time == Batcher.UNUSUAL) {
                plain.forEach(batcher::add);
            } else {
                shortcuts++;
                assertThat(plain).extracting(Reading::ts).containsExactly(time);
            }
        }
        PackedReadings packed = PackedReadings.of(batcher.take());

        assertThat(shortcuts).isPositive();
        assertThat(packed).isEqualTo(expected);
        for (int i = 0; i < packed.size(); i++) {
            assertThat(packed.idHash(i)).isEqualTo(expected.get(i).sensorId().hashCode());
        }
        assertThat(batcher.take()).isEmpty();
    }

    @Example
    void theShortcutLeavesAMessageThatIsTooLarge() {
        String form = "{\"sensor_id\":\"a\",\"ts\":5,\"temperature\":1.5,\"note\":\"%s\"}";
        ReadingDecoder decoder = new ReadingDecoder(SETTINGS.get(0));
        Decoding.of(decoder, form.formatted(""));
        byte[] large = form.formatted("x".repeat(Limits.RECORD_BYTES)).getBytes(UTF_8);

        assertThat(decoder.batcher().addIfUsual(form.formatted("x").getBytes(UTF_8), 0, 1, 2, 3))
                .isEqualTo(5000);
        assertThat(decoder.batcher().addIfUsual(large, 0, 1, 2, 3)).isEqualTo(Batcher.UNUSUAL);
    }

    /** With so many ids, the cache's slots are taken over again and again. */
    @Property(tries = 3, seed = "3")
    void entriesAreReadBackAsTheyWerePacked(@ForAll long seed) {
        Random random = new Random(seed);
        List<Reading> readings = new ArrayList<>();
        for (int i = 0; i < 60_000; i++) {
            Position position = new Position(random.nextInt(9), random.nextInt(), random.nextLong(), random.nextInt());
            readings.add(new Reading("s" + id(random), random.nextLong(), random.nextGaussian(), position));
        }
        PackedReadings packed = PackedReadings.of(readings);
        ByteBuffer out = ByteBuffer.allocate(8 << 20);
        List<Object> expected = new ArrayList<>();
        for (int i = 0; i < packed.size(); i++) {
            packed.copy(i, out);
            expected.add(readings.get(i));
            if (random.nextInt(100) == 0) {
                PackedReadings.putWatermark(out, -i);
                expected.add((long) -i);
            }
        }
        List<Object> read = new ArrayList<>();

        PackedReadings.read(Arrays.copyOf(out.array(), out.position()), 0, new IdCache(), new PackedReadings.Visitor() {
            @Override
            public void reading(
                    String id, long time, double value, int generation, int partition, long offset, int index) {
                read.add(new Reading(id, time, value, new Position(generation, partition, offset, index)));
            }

            @Override
            public void watermark(long watermark) {
                read.add(watermark);
            }
        });

        assertThat(read).isEqualTo(expected);
    }

    @Property(tries = 20_000, seed = "4")
    void aQuickDecimalHasThePlainOnesDigitsAndScale(@ForAll long seed) {
        String number = number(new Random(seed));
        byte[] bytes = ("[" + number + "]").getBytes(UTF_8);
        Json json = new Json();
        if (new FastJson(json).read(bytes, 0, bytes.length)) {
            assertThat(FastNumbers.decimal(json, 1))
                    .isEqualTo(number.length() > FastNumbers.WHOLE_DIGITS ? null : Numbers.decimal("f", number));
        }
    }

    @Property(tries = 5000, seed = "5")
    void anObjectIsWrittenAsJacksonWritesIt(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        JsonObject ours = new JsonObject();
        ObjectNode plain = JACKSON.createObjectNode();
        for (int i = random.nextInt(30); i > 0; i--) {
            String text = id(random).repeat(random.nextInt(20)) + (char) random.nextInt(0x800);
            long whole = random.nextLong() >> random.nextInt(64);
            BigDecimal decimal = BigDecimal.valueOf(whole, random.nextInt(-3, 12));
            ours.text("é" + i, text)
                    .number("w" + i, whole)
                    .number("d" + i, decimal)
                    .text("n" + i, null);
            plain.put("é" + i, text).put("w" + i, whole).put("d" + i, decimal).putNull("n" + i);
        }

        assertThat(ours.toString()).isEqualTo(JACKSON.writeValueAsString(plain));
    }

    private static String id(Random random) {
        String[] pieces = {"a", "b", "sensor_", "1", "~", " ", "é", "\\n", "😀"};
        StringBuilder id = new StringBuilder();
        int kinds = random.nextInt(4) == 0 ? pieces.length : 6;
        for (int i = random.nextInt(12); i > 0; i--) {
            id.append(pieces[random.nextInt(kinds)]);
        }
        return id.toString();
    }

    /** Mostly a valid number, but at times with a leading zero, a bare point or an exponent. */
    private static String number(Random random) {
        int longest = random.nextBoolean() ? 3 : 12;
        return (random.nextInt(4) == 0 ? "-" : "")
                + digits(random, 1 + random.nextInt(longest))
                + (random.nextInt(4) == 0 ? "" : "." + digits(random, random.nextInt(longest)))
                + (random.nextInt(20) == 0 ? "e1" : "");
    }

    private static String digits(Random random, int count) {
        return new String(random.ints(count, '0', '9' + 1).toArray(), 0, count);
    }
}
