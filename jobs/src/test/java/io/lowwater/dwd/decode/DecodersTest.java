package io.lowwater.dwd.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.lowwater.dwd.store.Changes;
import io.lowwater.format.Damage;
import io.lowwater.format.Decoding;
import io.lowwater.format.Message;
import java.time.Instant;
import java.util.Map;
import java.util.TimeZone;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

public class DecodersTest {
    private static final String ROW = "{'order_id':1,'line_id':2,'ts':'2024-05-01 10:00:00','amount':12.50,'tax':3}";
    private static final String DEBEZIUM = "{'op':'c','source':{'table':'order_lines'},"
            + "'after':{'order_id':1,'line_id':2,'ts':1714557600000,'amount':'BOI=','tax':3}}";

    /** The same order line in each format. */
    public static final Map<String, String> ONE_LINE = Map.of(
            "json", ROW,
            "maxwell", "{'table':'order_lines','type':'bootstrap-insert','ts':1,'data':" + ROW + "}",
            "canal",
                    "{'table':'order_lines','type':'INSERT','isDdl':false,'sqlType':{'tax':4},'data':[{'order_id':'1',"
                            + "'line_id':'2','ts':'2024-05-01 10:00:00','amount':'12.50','tax':'3'}]}",
            "debezium",
                    "{'schema':{'fields':[{'field':'after','fields':[{'field':'ts','name':'io.debezium.time.Timestamp'},"
                            + "{'field':'amount','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}}]}]},"
                            + "'payload':" + DEBEZIUM + "}");

    /** Applies the message, once its outcomes have been checked to be storable. */
    public static Changes apply(String format, byte[] message) {
        Changes changes = new Changes(format, "time-zone=Asia/Shanghai");
        Damage.check(Decoding.of(Decoders.of(changes.settings, "order-lines"), message));
        return changes.send(new Message("topic", 1, 2, 3, Decoding.NOW, message));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTC", "America/Los_Angeles", "Asia/Kathmandu"})
    void everyFormatGivesTheSameLineWhateverTheZoneOfTheJvm(String zone) {
        TimeZone before = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        try {
            ONE_LINE.forEach((format, message) -> assertThat(
                            apply(format, message.replace('\'', '"').getBytes(UTF_8))
                                    .live())
                    .as(format)
                    .extracting(
                            BuiltInRow::orderId, BuiltInRow::id, BuiltInRow::ts, BuiltInRow::amount, BuiltInRow::extra)
                    .containsExactly(tuple(
                            "1", "2", Instant.parse("2024-05-01T02:00:00Z").toEpochMilli(), "12.50", "{\"tax\":3}")));
        } finally {
            TimeZone.setDefault(before);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"'\\u0000'", "{'\\ud800':1}", "NaN", "1e999"})
    void otherFieldsThatJsonbCannotHoldAreRefused(String value) {
        assertThat(new Changes("json").send(ROW.replace("3}", value + "}")).letters)
                .hasSize(1);
    }
}
