package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.Message;
import io.lowwater.sensors.reading.Reading;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Alternative fields, transforms, and the messages that only a gateway's firmware would write. */
class MixedMessagesTest {
    private static final long LONG_AFTER = Instant.parse("2027-01-01T00:00:00Z").toEpochMilli();
    private static final String[] TWO_MEASURES = {
        "sensors.measures.temperature.field=", "sensors.measures.humidity.field="
    };

    @Test
    void aRecordsOwnTimeGoesBeforeThatOfItsUplinkInAnyOrderOfTheList() {
        ReadingDecoder decoder = decoder("sensors.records=history", "sensors.fields.ts=time,timestamp");
        assertThat(
                        outcomes(
                                decoder,
                                LONG_AFTER,
                                "{'sensor_id':'a','time':'2026-05-04T09:00:00Z','history':[{'timestamp':1777881600,'temperature':1},{'temperature':2}]}"))
                .containsExactly("a 2026-05-04T08:00:00Z 1.0", "a 2026-05-04T09:00:00Z 2.0");
    }

    @Test
    void theFirstIdThatIsWholeCountsAlsoOnTheFastPath() {
        ReadingDecoder decoder = decoder("sensors.fields.sensor-id=eui,name");
        for (String[] sent : new String[][] {{"null", "b"}, {"null", "b"}, {"'e'", "e"}, {"null", "b"}}) {
            assertThat(outcomes(
                            decoder, LONG_AFTER, "{'eui':" + sent[0] + ",'name':'b','ts':1777881600,'temperature':1}"))
                    .containsExactly(sent[1] + " 2026-05-04T08:00:00Z 1.0");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "02:20:00, 00:20:03, 00:20",
        "02:20:00, 01:00:00, 00:20",
        "02:20:00, 01:19:00, 01:20",
        "02:20:00, 01:50:00, 01:20",
        "02:20:00, 09:00:00, 00:20",
        "02:20:00+02:00, 01:20:03, 00:20",
        "01:20:00, 00:20:03, 23:20",
        "03:20:00, 03:20:03, 02:20"
    })
    void aLocalTimeInTheRepeatedHourIsThePassNearKafkasTimestamp(String local, String arrival, String meant) {
        ReadingDecoder decoder = decoder("time-zone=Europe/Berlin");
        // The second message is one for the fast path.
        for (int sent = 0; sent < 2; sent++) {
            assertThat(outcomes(
                            decoder,
                            Instant.parse("2026-10-25T" + arrival + "Z").toEpochMilli(),
                            "{'sensor_id':'a','ts':'2026-10-25T" + local + "','temperature':1}"))
                    .singleElement()
                    .asString()
                    .contains("T" + meant + ":00Z");
        }
    }

    @ParameterizedTest
    @CsvSource({"nan,''", "-inf,''", "ovf,''", "NaN,''", "nan,.", "NaN,."})
    void aBareWordForANumberCostsOnlyItsOwnValue(String word, String transform) {
        assertThat(outcomes(
                        decoder(TWO_MEASURES[0], TWO_MEASURES[1], "sensors.transform=" + transform),
                        LONG_AFTER,
                        "{'sensor_id':'nan: nan','ts':1777881600,'temperature':-9.5,'humidity':" + word + "}"))
                .satisfiesExactly(
                        reading -> assertThat(reading).isEqualTo("nan: nan 2026-05-04T08:00:00Z -9.5"),
                        letter -> assertThat(letter).startsWith("humidity is"));
    }

    @Test
    void aTransformSeesTheKeyAndTheHeadersAndWhatItFailsOnIsADeadLetter() {
        ReadingDecoder decoder = decoder(
                "sensors.transform=.[] | {sensor_id: ($headers.site + $key), ts: 1777881600, temperature: (. - 32)}");
        assertThat(outcomes(decoder, LONG_AFTER, "[33, 34]"))
                .containsExactly("north/k 2026-05-04T08:00:00Z 1.0", "north/k 2026-05-04T08:00:00Z 2.0");
        assertThat(outcomes(decoder, LONG_AFTER, "[" + "{},".repeat(5_000_000) + "{}]"))
                .singleElement()
                .asString()
                .contains("too much for a transform");
        assertThat(outcomes(decoder, LONG_AFTER, "[]")).isEmpty();
        assertThat(outcomes(decoder, LONG_AFTER, "[33, 'warm']"))
                .singleElement()
                .asString()
                .startsWith("the transform has failed");
        assertThat(outcomes(decoder, LONG_AFTER, "a,1,2"))
                .singleElement()
                .asString()
                .startsWith("not JSON");
        assertThat(outcomes(decoder("sensors.transform=range(60000) | {}"), LONG_AFTER, "{}"))
                .singleElement()
                .asString()
                .contains("more than 50000 records");
    }

    @Test
    void aFramingThatIsNotReadIsNamed() {
        assertThat(outcomes(decoder(), LONG_AFTER, "\3\0" + "0123456789abcdef{}"))
                .singleElement()
                .asString()
                .contains("AWS Glue");
    }

    private static ReadingDecoder decoder(String... settings) {
        return new ReadingDecoder(Settings.of(Stream.of(settings)
                .map(setting -> setting.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]))));
    }

    /** Each reading's id, time and temperature, and each dead letter's detail. */
    private static List<String> outcomes(ReadingDecoder decoder, long kafkaTimestamp, String json) {
        List<String> outcomes = new ArrayList<>();
        decoder.decode(
                new Message(
                        "t",
                        1,
                        0,
                        0,
                        kafkaTimestamp,
                        "/k".getBytes(UTF_8),
                        json.replace('\'', '"').getBytes(UTF_8),
                        List.of(new RecordHeader("site", "north".getBytes(UTF_8)))),
                new Decoder.Outcomes<>() {
                    @Override
                    public void accept(Reading reading) {
                        outcomes.add(reading.sensorId() + " " + Instant.ofEpochMilli(reading.ts()) + " "
                                + reading.temperature());
                    }

                    @Override
                    public void refuse(DeadLetter letter) {
                        outcomes.add(letter.detail());
                    }

                    @Override
                    public void skip(Position position) {}
                });
        return outcomes;
    }
}
