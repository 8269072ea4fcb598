package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoding;
import io.lowwater.sensors.reading.Reading;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** No shortcut of the decoder changes what a transform gives. */
class TransformShortcutsTest {
    private static final List<String> IDS =
            List.of("'a'", "'b'", "'Süd'", "7", "''", "' '", "'\\u0000'", "'\\ud800'", "null", "{}");
    private static final List<String> TIMES = List.of(
            "1777881600",
            "1777881600123",
            "'2026-05-04T08:00:00Z'",
            "'2026-10-25T02:30:00'",
            "'1777881600'",
            "1777881600.5",
            "5",
            "-5",
            "1900000000",
            "99999999999999999999",
            "'noon'",
            "null");
    private static final List<String> VALUES = List.of(
            "21.5",
            "-3",
            "0",
            "-0.0",
            "0.1",
            "9007199254740993",
            "1.0E-200",
            "1.0E200",
            "950",
            "NaN",
            "'4.5'",
            "''",
            "null",
            "true",
            "{'c':1}");

    @Example
    void aMessageWithTheLayoutOfAnOutputIsStillTransformed() {
        ReadingDecoder decoder = new ReadingDecoder(
                Settings.of(Map.of("sensors.transform", ".temperature |= . - 32", "sensors.fields.ts", "at.ts")));
        byte[] message = "{\"sensor_id\":\"a\",\"at\":{\"ts\":1777881600},\"temperature\":40}".getBytes(UTF_8);

        assertThat(Packing.unpack(Packing.of(decoder, message, message, message).records()))
                .extracting(reading -> ((Reading) reading).temperature())
                .containsExactly(8.0, 8.0, 8.0);
    }

    @Example
    void theLimitsOfOutputsHoldWhetherOrNotTheyAreFlat() {
        ReadingDecoder decoder = new ReadingDecoder(
                Settings.of(
                        Map.of(
                                "sensors.transform",
                                ".extra as $extra | .value as $value | range(.rows) | {sensor_id: \"a\", ts: 1777881600, temperature: $value, extra: $extra}")));
        for (String value : List.of("4", "'4'")) {
            String form = "{'value':" + value + ",'rows':%d,'extra':%s}";
            assertThat(Decoding.of(decoder, form.formatted(100, "'" + "x".repeat(20_000) + "'")).records)
                    .hasSize(100);
            assertThat(Decoding.of(decoder, form.formatted(1000, "'" + "x".repeat(20_000) + "'")).letters)
                    .singleElement()
                    .extracting(DeadLetter::detail)
                    .asString()
                    .contains("outputs are longer");
        }
    }

    @Property(tries = 200, seed = "1")
    void aTransformsOutputsGiveWhatTheyGiveAsAnArrayWithoutIt(@ForAll long seed) {
        Random random = new Random(seed);
        Map<String, String> settings = new HashMap<>(pick(
                random,
                List.<Map<String, String>>of(
                        Map.of(),
                        Map.of("sensors.valid.max", "900", "sensors.epoch-unit", "s", "time-zone", "Europe/Berlin"),
                        Map.of("sensors.time", "ingestion"),
                        Map.of("sensors.filter", "sensor_id=a"),
                        Map.of("sensors.fields.sensor-id", "other,sensor_id", "sensors.fields.ts", "ts,other"),
                        Map.of(
                                "sensors.measures.temperature.field",
                                "other,temperature",
                                "sensors.measures.humidity.field",
                                "humidity.c"),
                        Map.of(
                                "sensors.measures.temperature.field",
                                "temperature",
                                "sensors.measures.humidity.field",
                                "humidity"))));
        ReadingDecoder plain = new ReadingDecoder(Settings.of(settings));
        settings.put("sensors.transform", ".[]");
        ReadingDecoder transforming = new ReadingDecoder(Settings.of(settings));

        for (int i = 0; i < 100; i++) {
            String message = Stream.generate(() -> record(random))
                    .limit(random.nextInt(3))
                    .collect(Collectors.joining(",", "[", "]"));
            Decoding<Reading> expected = Decoding.of(plain, message);
            Decoding<Reading> actual = Decoding.of(transforming, message);

            assertThat(actual.records).as(message).isEqualTo(expected.records);
            assertThat(actual.skipped).as(message).isEqualTo(expected.skipped);
            assertThat(refusals(actual)).as(message).isEqualTo(refusals(expected));
        }
    }

    private static List<String> refusals(Decoding<Reading> outcomes) {
        return outcomes.letters.stream()
                .map(letter -> letter.position() + " " + letter.reason())
                .toList();
    }

    private static String record(Random random) {
        StringJoiner members = new StringJoiner(",", "{", "}");
        members.add("'sensor_id':" + mostlyUsual(random, IDS)).add("'ts':" + mostlyUsual(random, TIMES));
        for (String name : List.of("temperature", "humidity", "other")) {
            if (random.nextInt(4) > (name.equals("other") ? 2 : 0)) {
                members.add("'" + name + "':" + mostlyUsual(random, VALUES));
            }
        }
        return members.toString();
    }

    /** The first three of each list are usual. */
    private static String mostlyUsual(Random random, List<String> choices) {
        return pick(random, random.nextInt(4) == 0 ? choices : choices.subList(0, 3));
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
