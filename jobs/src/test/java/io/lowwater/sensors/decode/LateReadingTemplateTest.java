package io.lowwater.sensors.decode;

import static io.lowwater.format.Damage.damage;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Measure;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.Decoding;
import io.lowwater.format.LateDecoder;
import io.lowwater.format.Message;
import io.lowwater.sensors.reading.Reading;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;

class LateReadingTemplateTest {
    private static final String PIPELINE = "pipeline-1";
    private static final Pattern STRING_OR_NUMBER = Pattern.compile("(?<=:)\"[^\"]*\"|\"humidity\"|(?<=:)-?[\\d.]+");

    private static final List<List<String>> MEASURES =
            List.of(List.of("temperature"), List.of("humidity"), List.of("humidity", "co2", "temperature"));

    /** Values at and beyond the bounds of some field, with single quotes for double ones. */
    private static final List<String> EDGE_VALUES = List.of(
            "0",
            "-0",
            "-0.0",
            "-1",
            "01",
            "1.",
            "1.0",
            "1e2",
            "1E-101",
            "0.1234567890123",
            "0.12345678901234567",
            "2147483647",
            "2147483648",
            "253402300799999",
            "253402300800000",
            "284012524800000",
            "999999999999999999",
            "9223372036854775808",
            "-9223372036854775808",
            "null",
            "NaN",
            "'7'",
            "''",
            "' '",
            "'\u2003'",
            "'冷 🧊'",
            "'a\\u0000'",
            "'temperature'",
            "'co2'",
            "'2nd'",
            "'pipeline-2'",
            "'" + "x".repeat(Limits.ID_BYTES) + "'",
            "'" + "é".repeat(Limits.ID_BYTES / 2 + 1) + "'");

    private final LateReadingTemplate template = new LateReadingTemplate(PIPELINE);

    @Test
    void theMessagesThatTheJobWritesTakeTheFastPath() {
        for (List<String> measures : MEASURES) {
            LateReading late = late(measures, new Random(1));

            assertThat(match(late.toMessage("readings", PIPELINE))).isEqualTo(late);
        }
    }

    @Test
    void aMessageWithTooManyMeasuresIsRefused() {
        List<String> measures =
                IntStream.rangeClosed(0, Measure.MOST).mapToObj(i -> "m" + i).toList();
        byte[] message = late(measures, new Random(1)).toMessage("readings", PIPELINE);

        assertThat(Decoding.of(LateReading.decoder(PIPELINE), message).letters).hasSize(1);
    }

    @Property(tries = 50_000, seed = "1")
    void anyMessageHasTheSameOutcomeAsWithTheParserAlone(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> measures = MEASURES.get(random.nextInt(MEASURES.size()));
        String sound = new String(late(measures, random).toMessage("readings", PIPELINE), UTF_8);
        byte[] message = random.nextBoolean()
                ? withEdgeValue(sound, random).getBytes(UTF_8)
                : damage(new String(sound.getBytes(UTF_8), ISO_8859_1), random);
        Statistics.collect(match(message) != null);
        Statistics.coverage(cases -> cases.check(true).count(count -> count > 3000));

        assertSameOutcome(message);
        assertSameOutcome(("[" + sound + "," + new String(message, UTF_8) + "," + sound + "]").getBytes(UTF_8));
    }

    private static void assertSameOutcome(byte[] message) {
        Decoding<LateReading> fast = Decoding.of(LateReading.decoder(PIPELINE), message);
        Decoding<LateReading> plain = Decoding.of(new LateDecoder<>(PIPELINE, LateReading::read), message);

        assertThat(fast.records).isEqualTo(plain.records);
        assertThat(fast.skipped).isEqualTo(plain.skipped);
        assertThat(fast.letters.stream().map(DeadLetter::detail).toList())
                .isEqualTo(plain.letters.stream().map(DeadLetter::detail).toList());
    }

    private LateReading match(byte[] message) {
        return template.match(new Decoder.Element(
                new Message("late", 0, 0, 0, Decoding.NOW, message), message, 0, message.length, 0, false));
    }

    private static LateReading late(List<String> measures, Random random) {
        Reading.Value[] values = measures.stream()
                .map(measure -> new Reading.Value(measure, random.nextInt(-50_000, 50_000) / 100.0))
                .toArray(Reading.Value[]::new);
        Position position =
                new Position(random.nextInt(3), random.nextInt(12), random.nextLong(1L << 40), random.nextInt(3));
        String sensorId = random.nextBoolean() ? "sensor_1" : "Kühlraum 7";
        return new LateReading(
                new Reading(sensorId, random.nextLong(Decoding.NOW), values, position),
                random.nextInt(-1, 3) * 90_001L);
    }

    private static String withEdgeValue(String message, Random random) {
        List<MatchResult> values = STRING_OR_NUMBER.matcher(message).results().toList();
        MatchResult value = values.get(random.nextInt(values.size()));
        return message.substring(0, value.start())
                + EDGE_VALUES.get(random.nextInt(EDGE_VALUES.size())).replace('\'', '"')
                + message.substring(value.end());
    }
}
