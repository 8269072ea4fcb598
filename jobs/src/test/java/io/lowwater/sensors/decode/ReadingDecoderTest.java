package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoding;
import io.lowwater.sensors.reading.Reading;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadingDecoderTest {
    private static final Reading EXPECTED = new Reading("7", 1_547_718_199_500L, 35.8, new Position(1, 2, 3, 0));

    private final ReadingDecoder decoder = new ReadingDecoder(Settings.of(Map.of("time-zone", "Asia/Shanghai")));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'sensor_id':'7','ts':1547718199500,'temperature':35.8}",
                "{'sensor_id':7,'ts':'1547718199500000','temperature':'35.8','other':[{}]}",
                "{ 'temperature': 3.58e1, 'ts': 1547718199500999999, 'sensor_id': '\\u0037' }",
                "\ufeff7,1547718199.5,35.8\r",
                " 7 , 2019-01-17T09:43:19.500999Z , 35.8 ",
                "7,2019-01-17 17:43:19.5,35.8",
                "7,2019-01-17T10:43:19.5+0100,35.8"
            })
    void everySpellingGivesTheSameReading(String message) {
        assertThat(Decoding.of(decoder, message).records).containsExactly(EXPECTED);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "{'ts':1547718199,'temperature':1} | missing_field | sensors.fields.sensor-id",
                "{'sensor_id':'a','ts':1547718199,'temperature':null} | missing_field | temperature is null",
                "{'sensor_id':{},'ts':1547718199,'temperature':1} | bad_id | expected text",
                "{'sensor_id':'a','ts':1 | malformed | not JSON",
                "a,2019-02-30 00:00,1 | bad_time | that exist",
                "a,1547718199,warm | bad_number | finite number",
                "a,1547718199,1e200 | bad_number | magnitude",
                "a,1800003600001,1 | future_time | max-future"
            })
    void aRefusalNamesItsCause(String message, String reason, String detail) {
        assertThat(Decoding.of(decoder, message).letters).singleElement().satisfies(letter -> {
            assertThat(letter.reason()).isEqualTo(reason);
            assertThat(letter.detail()).contains(detail);
        });
    }

    @Test
    void aBadRecordInABatchCostsOnlyItself() {
        String good = "{'sensor_id':'a','ts':1547718199,'temperature':1}";
        Decoding<Reading> batch = Decoding.of(decoder, "[" + good + ", {oops}, " + good + "]");

        assertThat(batch.records)
                .extracting(reading -> reading.position().index())
                .containsExactly(0, 2);
        assertThat(batch.letters)
                .extracting(letter -> new String(letter.payload(), UTF_8))
                .containsExactly("{oops}");
    }

    @Test
    void fieldsMayHaveOtherNamesAndBeNested() {
        Settings settings =
                Settings.of(Map.of("sensors.fields.sensor-id", "device.id", "sensors.fields.temperature", "v.c"));
        assertThat(Decoding.of(new ReadingDecoder(settings), "{'device':{'id':7},'ts':1547718199.5,'v':{'c':35.8}}")
                        .records)
                .containsExactly(EXPECTED);
    }

    @Test
    void deepNestingIsRefusedWithoutOverflowingTheStack() {
        assertThat(Decoding.of(decoder, "{'a':" + "[".repeat(100_000)).letters)
                .extracting(DeadLetter::reason)
                .containsExactly("too_large");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.43", "0", "5", "'5'", "-5", "99999999", "99999999.9", "1e-999999999"})
    void aNumberTooSmallToTellItsUnitIsRefusedOnEveryPathUntilTheUnitIsSet(String small) {
        String form = "{'sensor_id':'a','ts':%s,'temperature':1}";
        String usual = small.startsWith("'") ? "'100000000'" : "100000000";
        assertThat(Decoding.of(decoder, form.formatted(usual)).records)
                .extracting(Reading::ts)
                .containsExactly(100_000_000_000L);

        for (String message : List.of(form.formatted(small), "a," + small + ",1")) {
            assertThat(Decoding.of(decoder, message).letters).singleElement().satisfies(letter -> {
                assertThat(letter.reason()).isEqualTo("bad_time");
                assertThat(letter.detail()).contains("set sensors.epoch-unit");
            });
            assertThat(Decoding.of(new ReadingDecoder(Settings.of(Map.of("sensors.epoch-unit", "s"))), message).records)
                    .hasSize(1);
        }
        assertThat(Decoding.of(decoder, form.formatted("'1970-01-01T00:00:01Z'")).records)
                .extracting(Reading::ts)
                .containsExactly(1000L);
    }
}
