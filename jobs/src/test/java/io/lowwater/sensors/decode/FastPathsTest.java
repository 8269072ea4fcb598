package io.lowwater.sensors.decode;

import static io.lowwater.format.RandomText.digits;
import static io.lowwater.format.RandomText.id;
import static io.lowwater.format.RandomText.number;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.ParsedOnce;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.flink.DecodedBatch;
import io.lowwater.format.Decoding;
import io.lowwater.sensors.reading.Reading;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Each shortcut against the plain way to the same value. {@link ReadingFuzzTest} does so for damaged input. */
class FastPathsTest {
    private static final List<Settings> SETTINGS = List.of(
            ParsedOnce.settings(Map.of()),
            ParsedOnce.settings(
                    Map.of("sensors.epoch-unit", "ms", "sensors.valid.min", "-5", "sensors.valid.max", "900")),
            ParsedOnce.settings(Map.of("sensors.time", "ingestion")));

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
        long word = SwarBytes.at(bytes, at);

        assertThat(SwarBytes.digits(word)).isEqualTo(digits.length());
        assertThat(SwarBytes.append(7, word, digits.length())).isEqualTo(Long.parseLong("7" + digits));
        assertThat(SwarBytes.plainBytes(word)).isEqualTo(plain.length());
        String ascii = random.ints(1 + random.nextInt(Long.BYTES), ' ', 0x80)
                .mapToObj(Character::toString)
                .collect(Collectors.joining());
        long asciiWord = SwarBytes.at((ascii + text).getBytes(ISO_8859_1), 0);
        assertThat(SwarBytes.hash("id".hashCode(), asciiWord, ascii.length())).isEqualTo(("id" + ascii).hashCode());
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
        Decoding.of(taught, form.formatted("a", 1_547_718_199, 1));
        List<byte[]> messages = new ArrayList<>();
        List<Reading> expected = new ArrayList<>();
        int shortcuts = 0;
        for (int i = 0; i < 100; i++) {
            String ts = random.nextInt(9) == 0 ? number(random) : digits(random, 1 + random.nextInt(20));
            byte[] message = form.formatted(id(random), ts, number(random)).getBytes(UTF_8);
            messages.add(message);
            expected.addAll(Decoding.of(new ReadingDecoder(settings), message).records);
            shortcuts += taught.matchMessage(message, Decoding.NOW) == null ? 0 : 1;
        }

        DecodedBatch<PackedReadings> batch = Packing.of(taught, messages.toArray(byte[][]::new));
        assertThat(shortcuts).isPositive();
        assertThat(Packing.unpack(batch.records())).isEqualTo(expected);
        assertThat(batch.newestTime())
                .isEqualTo(expected.stream().mapToLong(Reading::ts).max().orElseThrow());
        assertThat(batch.records().idHashes())
                .startsWith(expected.stream()
                        .mapToInt(reading -> reading.sensorId().hashCode())
                        .toArray());
    }

    @Property(tries = 30, seed = "4")
    void mixedLayoutsGiveWhatAFreshDecoderGivesAndAFewAllTakeTheShortcut(@ForAll long seed) {
        Random random = new Random(seed);
        int layouts = 2 + random.nextInt(12);
        ReadingDecoder taught = new ReadingDecoder(SETTINGS.get(0));
        int shortcuts = 0;
        for (int i = -1000; i < 200; i++) {
            int layout = random.nextInt(layouts);
            List<String> members = new ArrayList<>(List.of(
                    "'sensor_id':'s" + random.nextInt(9) + "'",
                    "'ts':" + (1_547_718_199 + i),
                    "'temperature':" + random.nextInt(400) / 10.0,
                    "'model" + layout + "':" + random.nextInt(9)));
            Collections.rotate(members, layout);
            byte[] message =
                    ("{" + String.join(",", members) + "}").replace('\'', '"').getBytes(UTF_8);
            shortcuts += i >= 0 && taught.matchMessage(message, Decoding.NOW) != null ? 1 : 0;
            assertThat(Decoding.of(taught, message).records)
                    .isEqualTo(Decoding.of(new ReadingDecoder(SETTINGS.get(0)), message).records);
        }
        assertThat(shortcuts).isGreaterThanOrEqualTo(layouts <= 4 ? 200 : 1);
    }

    @Example
    void theShortcutLeavesAMessageThatIsTooLarge() {
        String form = "{\"sensor_id\":\"a\",\"ts\":1547718199,\"temperature\":1.5,\"note\":\"%s\"}";
        ReadingDecoder decoder = new ReadingDecoder(SETTINGS.get(0));
        Decoding.of(decoder, form.formatted(""));
        byte[] large = form.formatted("x".repeat(Limits.RECORD_BYTES)).getBytes(UTF_8);

        byte[] small = form.formatted("x").getBytes(UTF_8);
        assertThat(decoder.matchMessage(small, Decoding.NOW).time).isEqualTo(1_547_718_199_000L);
        assertThat(decoder.matchMessage(large, Decoding.NOW)).isNull();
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
        PackedReadings packed = Packing.pack(readings);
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
        assertThat(Packing.unpack(Arrays.copyOf(out.array(), out.position()))).isEqualTo(expected);
    }
}
