package io.lowwater.format.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.core.Times;
import io.lowwater.dwd.decode.BuiltInRow;
import io.lowwater.dwd.store.Changes;
import io.lowwater.format.Decoding;
import io.lowwater.format.Message;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The schemas have the form that Kafka Connect's Avro converters give them. DebeziumAvroIT runs a real one. */
class DebeziumAvroTest {
    private static final String COLUMNS = """
            {'name':'id','type':'long'},{'name':'order_id','type':'long'},{'name':'line_id','type':'long'},
            {'name':'ts','type':{'type':'long','connect.name':'io.debezium.time.MicroTimestamp'}}""";
    private static final String KEY = "{'type':'record','name':'Key','fields':[{'name':'id','type':'long'}]}";

    @AutoClose
    private final LoopbackRegistry registry = new LoopbackRegistry();

    private final Changes changes =
            new Changes("debezium", "schema-registry.url=" + registry.url(), "time-zone=+08:00");
    private long offset;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'type':'bytes','logicalType':'decimal','precision':9,'scale':2,'connect.name':'org.apache.kafka.connect.data.Decimal','connect.parameters':{'scale':'2'}} | '\\u00fb\\u001e' | -12.50
            {'type':'record','name':'V','connect.name':'io.debezium.data.VariableScaleDecimal','fields':[{'name':'scale','type':'int'},{'name':'value','type':'bytes'}]} | {'scale':1,'value':'{'} | 12.3
            {'type':'long','logicalType':'timestamp-millis','connect.name':'org.apache.kafka.connect.data.Timestamp'} | 1710403200000 | '2024-03-14T08:00:00'
            {'type':'long','logicalType':'timestamp-millis'}                          | 1710403200000     | '2024-03-14T08:00:00Z'
            [{'type':'int','connect.name':'io.debezium.time.Date'},'null']            | {'int':19796}     | '2024-03-14'
            {'type':'string','connect.name':'io.debezium.data.Json'}                  | '[1.50]'          | [1.50]
            {'type':'bytes','connect.name':'io.debezium.data.Bits','connect.parameters':{'length':'4'}} | '\\u0005' | '0101'
            {'type':'array','items':['null',{'type':'int','connect.name':'io.debezium.time.Date'}]} | [{'int':0},null] | ['1970-01-01',null]
            """)
    void aColumnIsDecodedByItsConnectType(String type, String value, String decoded) {
        send("c", type, null, row(1, value));
        assertThat(changes.live())
                .extracting(record -> Times.iso(record.ts()) + " " + record.extra())
                .containsExactly(("2024-03-14T00:00:00Z {'id':9,'x':" + decoded + "}").replace('\'', '"'));
    }

    @Test
    void theKeyNamesThePrimaryKeyOfAMoveAndOfADeleteWithFillers() {
        send("c", "'int'", null, row(1, "0"));
        send("u", "'int'", null, row(7, "0"));
        assertThat(changes.live()).extracting(BuiltInRow::orderId).containsExactly("7");
        send("d", "'int'", "{'id':9,'order_id':0,'line_id':0,'ts':0,'x':0}", null);
        assertThat(changes.live()).isEmpty();
        assertThat(changes.refusals()).isEmpty();
    }

    @Test
    void aPlaceholderKeepsTheStoredValue() {
        send("c", "'bytes'", null, row(1, "'abc'"));
        send("u", "'bytes'", null, row(7, "'__debezium_unavailable_value'"));
        assertThat(changes.live())
                .extracting(record -> record.orderId() + " " + record.extra())
                .containsExactly("7 {\"x\":\"YWJj\",\"id\":9}");
    }

    @Test
    void aFlattenedRecordHasItsTypesToo() {
        String schema =
                "{'type':'record','name':'Value','fields':[" + COLUMNS + ",{'name':'__deleted','type':'string'}]}";
        String row = "{'id':9,'order_id':1,'line_id':2,'ts':1710403200000000,'__deleted':'false'}";
        byte[] key = Frames.avro(registry.avro(KEY), KEY, "{'id':9}");
        changes.send(Frames.message(key, Frames.avro(registry.avro(schema), schema, row)));
        assertThat(changes.live()).extracting(record -> Times.iso(record.ts())).containsExactly("2024-03-14T00:00:00Z");
    }

    private static String row(int orderId, String x) {
        return "{'id':9,'order_id':" + orderId + ",'line_id':2,'ts':1710403200000000,'x':" + x + "}";
    }

    /** Sends a change of the row whose column x has the type. As in Debezium's schemas, only {@code before} defines the row. */
    private void send(String op, String type, String before, String after) {
        String schema = """
                {'type':'record','name':'Envelope','connect.name':'shop.Envelope','fields':[
                  {'name':'before','type':['null',{'type':'record','name':'Value','connect.name':'shop.Value',
                    'fields':[%s,{'name':'x','type':%s}]}]},
                  {'name':'after','type':['null','Value']},
                  {'name':'source','type':{'type':'record','name':'Source','fields':[{'name':'connector','type':'string'}]}},
                  {'name':'op','type':'string'}]}""".formatted(COLUMNS, type);
        String value = "{'before':%s,'after':%s,'source':{'connector':'postgresql'},'op':'%s'}"
                .formatted(optional(before), optional(after), op);
        changes.send(new Message(
                "topic",
                1,
                0,
                offset++,
                Decoding.NOW,
                Frames.avro(registry.avro(KEY), KEY, "{'id':9}"),
                Frames.avro(registry.avro(schema), schema, value)));
    }

    private static String optional(String row) {
        return row == null ? "null" : "{'Value':" + row + "}";
    }
}
