package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.config.ParsedOnce;
import io.lowwater.config.SettingsException;
import io.lowwater.format.Decoding;
import io.lowwater.format.Message;
import io.lowwater.sensors.reading.Reading;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the settings for devices and gateways make of a message. */
class DeviceMessagesTest {
    private static final String[] MEASURES = {
        "sensors.epoch-unit=s",
        "sensors.measures.temperature.field=tc,t",
        "sensors.measures.humidity.field=h",
        "sensors.measures.humidity.valid.max=100"
    };

    private static ReadingDecoder decoder(String... settings) {
        Map<String, String> given = new HashMap<>();
        Stream.concat(Stream.of(MEASURES), Stream.of(settings))
                .forEach(one -> given.put(one.split("=", 2)[0], one.split("=", 2)[1]));
        return new ReadingDecoder(ParsedOnce.settings(given));
    }

    /** Each outcome as text: the readings, then the dead letters, then one word for each skipped record. */
    private static List<String> outcomes(Decoding<Reading> decoded) {
        List<String> all = new ArrayList<>();
        decoded.records.forEach(
                reading -> all.add(reading.position().index() + " " + reading.sensorId() + "@" + reading.ts()
                        + Stream.of(reading.values())
                                .map(value -> " " + value.measure() + "=" + value.number())
                                .collect(Collectors.joining())));
        decoded.letters.forEach(letter -> all.add(letter.position().index() + " " + letter.reason()));
        all.addAll(Collections.nCopies(decoded.skipped, "skipped"));
        return all;
    }

    private static List<String> outcomes(ReadingDecoder decoder, String message) {
        return outcomes(Decoding.of(decoder, message));
    }

    @Test
    void aBareLineIsFilteredToo() {
        ReadingDecoder decoder = decoder("sensors.filter=sensor_id!=test");
        assertThat(outcomes(decoder, "test,1,5")).containsExactly("skipped");
        assertThat(outcomes(decoder, "a,1,5")).containsExactly("0 a@1000 temperature=5.0");
        assertThat(outcomes(decoder("sensors.filter=kafka.header.site=north"), "a,1,5"))
                .containsExactly("skipped");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            model=fridge-*  | 'model':'fridge-7' | 1
            model=fridge-*  | 'model':'oven-7'   | 0
            model=*         | 'model':7          | 1
            model=*         | 'other':7          | 0
            model!=*        | 'other':7          | 1
            model='*'       | 'model':'fridge-7' | 0
            model='*'       | 'model':'*'        | 1
            """)
    void aStarInAFilterStandsForAnyTextUnlessItIsQuoted(String filter, String member, int kept) {
        assertThat(Decoding.of(decoder("sensors.filter=" + filter), "{'sensor_id':'a','ts':1,'t':5," + member + "}")
                        .records)
                .hasSize(kept);
    }

    @Test
    void theKeyOfTheRecordsMayHaveDots() {
        assertThat(outcomes(decoder("sensors.records=up.link"), "{'sensor_id':'a','up.link':[{'ts':1,'t':5}]}"))
                .containsExactly("0 a@1000 temperature=5.0");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'h':40,'t':5             | 0 a@1000 humidity=40.0 temperature=5.0
            't':5,'tc':6             | 0 a@1000 temperature=6.0
            'tc':null,'t':'5','h':'' | 0 a@1000 temperature=5.0
            'rssi':-70               | skipped
            't':5,'h':140            | 0 a@1000 temperature=5.0;0 out_of_range
            't':NaN,'h':40           | 0 a@1000 humidity=40.0;0 bad_number
            'tc':{},'t':5,'h':140    | 0 out_of_range
            """)
    void eachMeasureIsReadOnItsOwn(String values, String expected) {
        assertThat(outcomes(decoder(), "{'sensor_id':'a','ts':1," + values + "}"))
                .containsExactly(expected.split(";"));
    }

    @Test
    void aMessageWithoutAMeasureIsSkippedOnlyIfSomethingShowsThatTheSettingsFitIt() {
        String foreign = "{'dev':'mq0','t0':1798610591,'temp_c':15}";
        assertThat(outcomes(decoder(), foreign)).containsExactly("0 unknown_shape");
        assertThat(outcomes(decoder(), "[" + foreign + ",{'sensor_id':'a'}]"))
                .containsExactly("0 unknown_shape", "skipped");
        assertThat(outcomes(decoder("sensors.format=influx"), "m,dev=a temp_c=15 1"))
                .containsExactly("0 unknown_shape");
        assertThat(outcomes(decoder("sensors.records=rows"), foreign)).containsExactly("0 unknown_shape");
        assertThat(outcomes(decoder("sensors.records=rows"), "{'rows':[{'cpu':1}]}"))
                .containsExactly("skipped");
        assertThat(outcomes(decoder("sensors.fields.sensor-id={model}/{id}"), "{'model':'a'}"))
                .containsExactly("skipped");
        assertThat(outcomes(decoder("sensors.filter=type=uplink"), foreign)).containsExactly("skipped");
    }

    @Test
    void aBadTimeCostsEveryValue() {
        assertThat(outcomes(decoder(), "{'sensor_id':'a','ts':'noon','t':5,'h':140}"))
                .containsExactly("0 bad_time");
    }

    @Test
    void theFastPathGivesWhatTheParserGives() {
        Random random = new Random(1);
        ReadingDecoder experienced = decoder();
        List<String> values = List.of("5", "-7.25", "140", "null", "''", "'6'", "1e1");
        List<String> layout = List.of();
        for (int i = 0; i < 20_000; i++) {
            layout = i % 200 > 0
                    ? layout
                    : Stream.of("tc", "t", "h", "x")
                            .filter(name -> random.nextBoolean())
                            .toList();
            String message = layout.stream()
                    .map(name ->
                            ",'" + name + "':" + values.get(random.nextInt(random.nextInt(5) == 0 ? values.size() : 2)))
                    .collect(Collectors.joining("", "{'sensor_id':'a','ts':" + (i + 1), "}"));
            assertThat(outcomes(experienced, message)).as(message).isEqualTo(outcomes(decoder(), message));
        }
    }

    @Test
    void anIdComesFromFieldsTheKeyAndHeaders() {
        ReadingDecoder decoder = decoder("sensors.fields.sensor-id={kafka.header.site}:{kafka.key}/{probes[1].n}");
        byte[] value = "{\"ts\":1,\"t\":5,\"probes\":[{\"n\":6},{\"n\":7}]}".getBytes(UTF_8);
        Iterable<Header> headers =
                new RecordHeaders().add("site", "old".getBytes(UTF_8)).add("site", "Süd".getBytes(UTF_8));
        Decoding<Reading> decoded = new Decoding<>();
        for (byte[] key : new byte[][] {{'k'}, null, {(byte) 0xFF}}) {
            decoder.decode(new Message("topic", 1, 2, 3, Decoding.NOW, key, value, headers), decoded);
        }
        assertThat(outcomes(decoded))
                .containsExactly("0 Süd:k/7@1000 temperature=5.0", "0 missing_field", "0 bad_text");
        assertThat(decoded.letters.get(0).detail()).contains("kafka.key", "sensors.fields.sensor-id");
    }

    @ParameterizedTest
    @CsvSource({"a[1], 2.0", "a.1, 2.0", "b.c[0][1], 4.0", "b.c.0.1, 4.0", "d[0].e, 5.0", "f[0], 6.0", "g[x].y, 7.0"})
    void aPathLeadsIntoArrays(String path, String value) {
        String message =
                "{'sensor_id':'a','ts':1,'a':[1,2],'b':{'c':[[3,4]]},'d':[{'e':5},{'e':9}],'f[0]':6,'g[x]':{'y':7}}";
        ReadingDecoder decoder = decoder("sensors.measures.humidity.field=" + path);
        for (int i = 0; i < 2; i++) {
            assertThat(outcomes(decoder, message)).containsExactly("0 a@1000 humidity=" + value);
        }
        assertThat(outcomes(decoder("sensors.measures.humidity.field=a[2]"), message))
                .containsExactly("skipped");
    }

    @Test
    void recordsTakeTheirIdTimeAndFilterFromTheMessageButNotItsValues() {
        ReadingDecoder decoder = decoder("sensors.records=data.rows", "sensors.filter=kind!=test");
        String message =
                "{'sensor_id':'a','ts':9,'h':40,'data':{'rows':[{'ts':1,'t':5},7,{'sensor_id':'b','t':6},{'t':1,'kind':'test'},{'ts':'x','t':2}]}}";
        Decoding<Reading> decoded = Decoding.of(decoder, message);
        assertThat(outcomes(decoded))
                .containsExactly(
                        "0 a@1000 temperature=5.0",
                        "2 b@9000 temperature=6.0",
                        "5 a@9000 humidity=40.0",
                        "1 malformed",
                        "4 bad_time",
                        "skipped");
        assertThat(decoded.letters.get(1).payload()).asString(UTF_8).isEqualTo("{\"ts\":\"x\",\"t\":2}");
        assertThat(outcomes(decoder, "{'data':{'rows':[]}}")).containsExactly("skipped");
        assertThat(outcomes(decoder, "{'data':{'rows':{'t':1}}}")).containsExactly("0 malformed");
        assertThat(outcomes(decoder, "{'sensor_id':'a','ts':1,'t':5}")).containsExactly("0 a@1000 temperature=5.0");
    }

    @Test
    void aReadingFromAClockThatWasResetIsRefusedOnTheFastPathToo() {
        ReadingDecoder decoder = decoder("sensors.valid.since=2020-01-01");
        assertThat(outcomes(decoder, "{'sensor_id':'a','ts':1577836800,'t':5}"))
                .containsExactly("0 a@1577836800000 temperature=5.0");
        assertThat(outcomes(decoder, "{'sensor_id':'a','ts':1577836799,'t':5}")).containsExactly("0 past_time");
    }

    @Test
    void aBadPointOfLineProtocolCostsOnlyItself() {
        String message = """
                # a comment
                cold\\ room,sensor_id=a\\,b\\=c\\ d t=-1.5e1,h=40i,note='one, \\'two\\'
                three \\\\' 1700000000123456789\r
                m,sensor_id=a t= 1
                m,sensor_id=a h=7u 1700000000

                m,sensor_id=a t=1
                m,sensor_id=a note='open 1
                m,sensor_id=a t=true,h=1 1700000002""";
        Decoding<Reading> decoded = Decoding.of(decoder("sensors.format=influx", "sensors.epoch-unit=auto"), message);
        assertThat(outcomes(decoded))
                .containsExactly(
                        "0 a,b=c d@1700000000123 humidity=40.0 temperature=-15.0",
                        "2 a@1700000000000 humidity=7.0",
                        "5 a@1700000002000 humidity=1.0",
                        "1 malformed",
                        "3 missing_field",
                        "4 malformed",
                        "5 bad_number");
        assertThat(decoded.letters.get(0).payload()).asString(UTF_8).isEqualTo("m,sensor_id=a t= 1");
        assertThat(Decoding.of(decoder(), "m,sensor_id=a t=1,h=2 1")
                        .letters
                        .get(0)
                        .detail())
                .contains("set sensors.format to influx");
    }

    @Test
    void noDamagedMessageMakesTheDecoderThrowOrFallSilent() {
        Random random = new Random(2);
        ReadingDecoder decoder =
                decoder("sensors.format=influx", "sensors.records=r", "sensors.fields.sensor-id={m}/{k[0]}");
        List<String> sound = List.of(
                "x,m=a,k[0]=b t=1,s=\"q\" 1\nx,m=a,k[0]=b h=2i 2",
                "{\"m\":\"a\",\"r\":[{\"k\":[1],\"ts\":1,\"t\":2}]}");
        for (int i = 0; i < 20_000; i++) {
            byte[] message = sound.get(i % 2).getBytes(UTF_8);
            for (int damage = random.nextInt(4); damage > 0; damage--) {
                message[random.nextInt(message.length)] = (byte) "\\\"\n ,=#[]{}\0\u00ff1".charAt(random.nextInt(14));
            }
            assertThat(outcomes(Decoding.of(decoder, Arrays.copyOf(message, 1 + random.nextInt(message.length)))))
                    .isNotEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sensors.measures.ts.field=x            | needs another name
            sensors.measures.a b.field=x           | needs another name
            sensors.measures.humidity.valid.min=101 | humidity.valid.min is above
            sensors.measures.humidity.feild=x      | sensors.measures.NAME.field
            sensors.valid.since=2020               | a date such as
            sensors.keep-readings=yes              | true or false
            """)
    void aBadSettingIsNamed(String setting, String message) {
        assertThatThrownBy(() -> decoder(setting))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(message);
    }

    @Test
    void settingsThatContradictEachOtherAreRefused() {
        assertThatThrownBy(() -> decoder("sensors.duplicates=drop", "sensors.time=processing"))
                .hasMessageContaining("use ingestion");
        assertThatThrownBy(() ->
                        ParsedOnce.settings(Map.of("sensors.valid.max", "50", "sensors.measures.humidity.field", "h")))
                .hasMessageContaining("for the measure temperature");
    }
}
