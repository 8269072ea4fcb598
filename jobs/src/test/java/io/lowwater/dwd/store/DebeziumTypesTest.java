package io.lowwater.dwd.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.core.Times;
import io.lowwater.dwd.decode.BuiltInRow;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DebeziumTypesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'} | '+x4='                      | -12.50
            'name':'io.debezium.data.VariableScaleDecimal'                            | {'scale':3,'value':'AeJA'}  | 123.456
            'name':'io.debezium.time.Date'                                            | 19796                       | '2024-03-14'
            'name':'io.debezium.time.Timestamp'                                       | 1710403200000               | '2024-03-14T08:00:00'
            'name':'io.debezium.time.MicroTimestamp'                                  | -1                          | '1969-12-31T23:59:59.999999'
            'name':'io.debezium.time.MicroTimestamp'                                  | 9223372036825200000         | 'infinity'
            'name':'io.debezium.time.NanoTimestamp'                                   | 1710403200000000001         | '2024-03-14T08:00:00.000000001'
            'name':'io.debezium.time.IsoTimestamp'                                    | '2024-03-14T08:00:00Z'      | '2024-03-14T08:00:00'
            'name':'io.debezium.time.ZonedTimestamp'                                  | '2024-03-14T08:00:00Z'      | '2024-03-14T08:00:00Z'
            'name':'io.debezium.time.MicroTime'                                       | -90000500000                | '-25:00:00.5'
            'name':'io.debezium.time.Time'                                            | 36000000                    | '10:00:00'
            'name':'io.debezium.time.MicroDuration'                                   | 90000000                    | 'PT1M30S'
            'name':'io.debezium.data.Bits','parameters':{'length':'10'}               | 'BQE='                      | '0100000101'
            'name':'io.debezium.data.Json'                                            | '{\\'a\\':[1.50]}'          | {'a':[1.50]}
            'items':{'name':'io.debezium.time.Date'}                                  | [0,null]                    | ['1970-01-01',null]
            """)
    void aCarriedColumnIsDecoded(String schema, String value, String decoded) {
        Changes changes = new Changes("debezium")
                .send(insert("x", schema, ChangeRulesTest.line(1, 2, 3).replace("}", ",'x':" + value + "}")));
        assertThat(changes.live())
                .extracting(BuiltInRow::extra)
                .containsExactly(("{'x':" + decoded + "}").replace('\'', '"'));
    }

    @Test
    void aDecimalIsDecodedInAnIdAndUnderAFilter() {
        String decimal = "'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}";
        String line = ChangeRulesTest.line(1, 2, 3);
        assertThat(new Changes("debezium")
                        .send(insert("order_id", decimal, line.replace("'order_id':1", "'order_id':'A+g='")))
                        .rows())
                .containsExactly("10/2 3");
        assertThat(new Changes("debezium", "orders.lines.filter=x=10")
                        .send(insert("x", decimal, line.replace("}", ",'x':'A+g='}")))
                        .rows())
                .hasSize(1);
    }

    @Test
    void aWallClockTimeIsInItsStreamsZoneWhateverTheMode() {
        for (String form : List.of("IsoTimestamp '2024-03-14T08:00:00Z'", "MicroTimestamp 1710403200000000")) {
            String row = "{'order_id':1,'line_id':2,'ts':" + form.split(" ")[1] + "}";
            Changes changes = new Changes(
                            "debezium", "time-zone=America/Denver", "orders.lines.time-zone=Asia/Shanghai")
                    .send(insert("ts", "'name':'io.debezium.time." + form.split(" ")[0] + "'", row));
            assertThat(changes.live())
                    .extracting(record -> Times.iso(record.ts()))
                    .containsExactly("2024-03-14T00:00:00Z");
        }
    }

    @Test
    void withoutASchemaTheScaleOfAmountsIsNotTakenForAQuantitys() {
        String message =
                "{'op':'c','after':{'order_id':1,'line_id':2,'ts':1714557600000,'amount':'B88=','quantity':'Bdw='}}";
        assertThat(new Changes("debezium", "orders.cdc.decimal-scale=2")
                        .send(message)
                        .refusals())
                .singleElement()
                .asString()
                .contains("quantity=SCALE to orders.lines.decimal-scales");
        assertThat(new Changes("debezium", "orders.cdc.decimal-scale=2", "orders.lines.decimal-scales=quantity=3")
                        .send(message)
                        .live())
                .extracting(record -> record.quantity() + " " + record.amount())
                .containsExactly("1.500 19.99");
    }

    private static String insert(String column, String schema, String row) {
        return "{'schema':{'fields':[{'field':'after','fields':[{'field':'" + column + "'," + schema
                + "}]}]},'payload':{'op':'c','after':" + row + "}}";
    }
}
