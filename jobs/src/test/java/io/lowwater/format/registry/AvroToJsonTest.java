package io.lowwater.format.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.format.JsonSelection;
import io.lowwater.format.Refusal;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AvroToJsonTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'float'                                                 | -18.2                 | -18.2
            'float'                                                 | 2.0E-3                | 0.002
            'double'                                                | 2.0E23                | 2.0E23
            'long'                                                  | 9007199254740993      | 9007199254740993
            'boolean'                                               | true                  | true
            'string'                                                | 'Zürich \\ufffd\\n'   | 'Zürich \ufffd\\n'
            'bytes'                                                 | 'abc'                 | 'YWJj'
            ['null','int']                                          | null                  | null
            ['string','null','int']                                 | {'int':7}             | 7
            {'type':'enum','name':'E','symbols':['A','B']}          | 'B'                   | 'B'
            {'type':'map','values':{'type':'array','items':'int'}}  | {'a':[1,2]}           | {'a':[1,2]}
            {'type':'int','logicalType':'date'}                     | 19796                 | '2024-03-14'
            {'type':'int','logicalType':'time-millis'}              | 36000500              | '10:00:00.5'
            {'type':'int','logicalType':'time-millis'}              | -1                    | -1
            {'type':'long','logicalType':'time-micros'}             | 1                     | '00:00:00.000001'
            {'type':'long','logicalType':'timestamp-millis'}        | 1000                  | '1970-01-01T00:00:01Z'
            {'type':'long','logicalType':'timestamp-millis'}        | 9223372036854775807   | '+292278994-08-17T07:12:55.807Z'
            {'type':'long','logicalType':'timestamp-micros'}        | -1                    | '1969-12-31T23:59:59.999999Z'
            {'type':'long','logicalType':'timestamp-nanos'}         | 1710403200000000001   | '2024-03-14T08:00:00.000000001Z'
            {'type':'long','logicalType':'local-timestamp-millis'}  | 1710403200000         | '2024-03-14T08:00:00'
            {'type':'long','logicalType':'local-timestamp-micros'}  | 1710403200000000      | '2024-03-14T08:00:00'
            {'type':'long','logicalType':'local-timestamp-nanos'}   | 1                     | '1970-01-01T00:00:00.000000001'
            {'type':'long','logicalType':'of-our-own'}              | 5                     | 5
            {'type':'bytes','logicalType':'decimal','precision':9,'scale':2}        | '\\u00fb\\u001e'          | -12.50
            {'type':'fixed','name':'F','size':2,'logicalType':'decimal','scale':9}  | '\\u0000\\u0001'          | 0.000000001
            {'type':'bytes','logicalType':'big-decimal'}                            | '\\u0002\\u007b\\u0004'   | 1.23
            {'type':'fixed','name':'U','size':16,'logicalType':'uuid'} | '0123456789abcdef' | '30313233-3435-3637-3839-616263646566'
            """)
    void aValueBecomesWhatAPersonWouldWrite(String schema, String value, String json) {
        assertThat(new String(convert(schema, Frames.avro(1, schema, value)), UTF_8))
                .isEqualTo(json.replace('\'', '"'));
    }

    @Test
    void anArrayMayComeInBlocksThatStateTheirSize() {
        assertThat(convert("{'type':'array','items':'int'}", hex("03040204" + "0206" + "00")))
                .asString(UTF_8)
                .isEqualTo("[1,2,3]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'string'                                                          | feffffff0f   | claims a length of 2147483647
            'bytes'                                                           | 01           | claims a length of -1
            {'type':'fixed','name':'F','size':2000000000}                     | 00           | claims a length of 2000000000
            {'type':'array','items':'null'}                                   | 80897a00     | more items than the message has bytes
            {'type':'array','items':'null'}                                   | feffffffff7f | impossible number or count
            {'type':'record','name':'R','fields':[{'name':'r','type':'R'}]}   | ``           | nested more than 64 deep
            {'type':'record','name':'R','fields':[{'name':'v','type':'double'}]} | 0000      | ends within v
            ['null','int']                                                    | 04           | choice 2 of a union
            'int'                                                             | ffffffffff01 | impossible number or count
            'int'                                                             | 0202         | more bytes follow
            'string'                                                          | 02ff         | not UTF-8
            {'type':'bytes','logicalType':'decimal','scale':2000000000}       | 0201         | with the scale 2000000000
            {'type':'bytes','logicalType':'decimal','scale':2}                | 00           | a decimal of 0 bytes
            """)
    void falseClaimsAreRefused(String schema, String bytes, String detail) {
        assertThatThrownBy(() -> convert(schema, hex(bytes)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(detail);
    }

    @Test
    void aSchemaThatDoublesAtEachLevelIsRefusedAtTheLimitOfARecord() {
        String schema = "{'type':'record','name':'R0','fields':[]}";
        for (int level = 1; level < 50; level++) {
            schema = "{'type':'record','name':'R%d','fields':[{'name':'left','type':%s},{'name':'right','type':'R%d'}]}"
                    .formatted(level, schema, level - 1);
        }
        String doubling = schema;
        assertThatThrownBy(() -> convert(doubling, hex(""))).hasMessageContaining("longer than 16777216 bytes");
    }

    @Test
    void aDamagedMessageGivesJsonOrARefusal() {
        String text = """
                {'type':'record','name':'R','fields':[{'name':'s','type':'string'},
                  {'name':'d','type':{'type':'bytes','logicalType':'big-decimal'}},
                  {'name':'t','type':{'type':'long','logicalType':'timestamp-millis'}},
                  {'name':'m','type':{'type':'map','values':{'type':'array','items':['null','R','double']}}},
                  {'name':'f','type':'float'}]}""";
        byte[] sound = Frames.avro(
                1, text, "{'s':'é','d':'\\u0002a\\u0004','t':1547718199000,'m':{'k':[null,{'double':1.5}]},'f':2.5}");
        WriterSchemas.PayloadReader reader = AvroToJson.plain(parse(text));
        Random random = new Random(1);
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] damaged = Arrays.copyOf(sound, random.nextBoolean() ? sound.length : 6 + random.nextInt(60));
            for (int edits = random.nextInt(4); edits > 0; edits--) {
                damaged[5 + random.nextInt(damaged.length - 5)] = (byte) random.nextInt();
            }
            byte[] json;
            try {
                json = reader.toJson(damaged, 5);
            } catch (Refusal refusal) {
                refused++;
                continue;
            }
            assertThat(JsonSelection.EVERYTHING.read(json).members()).hasSize(5);
        }
        assertThat(refused).isBetween(1000, 19_000);
    }

    private static byte[] convert(String schema, byte[] framed) {
        return AvroToJson.plain(parse(schema)).toJson(framed, 5);
    }

    private static Schema parse(String schema) {
        return new Schema.Parser().parse(schema.replace('\'', '"'));
    }

    private static byte[] hex(String digits) {
        return Frames.framed(1, HexFormat.of().parseHex(digits));
    }
}
