package io.lowwater.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.format.Decoding;
import io.lowwater.orders.OrderRecord.Kind;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrderDecoderTest {
    private static final String ROW = "{'order_id':1,'line_id':2,'ts':'2024-05-01 10:00:00','amount':12.50,'tax':3}";
    private static final String DEBEZIUM = "{'op':'c','source':{'table':'order_lines'},"
            + "'after':{'order_id':1,'line_id':2,'ts':1714557600000,'amount':'BOI=','tax':3}}";

    static final Map<String, String> ONE_LINE = Map.of(
            "json", ROW,
            "maxwell", "{'table':'order_lines','type':'bootstrap-insert','ts':1,'data':" + ROW + "}",
            "canal",
                    "{'table':'order_lines','type':'INSERT','isDdl':false,'sqlType':{'tax':4},'data':[{'order_id':'1',"
                            + "'line_id':'2','ts':'2024-05-01 10:00:00','amount':'12.50','tax':'3'}]}",
            "debezium",
                    "{'schema':{'fields':[{'field':'after','fields':[{'field':'ts','name':'io.debezium.time.Timestamp'},"
                            + "{'field':'amount','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}}]}]},"
                            + "'payload':" + DEBEZIUM + "}");

    static OrderDecoder decoder(String format, String... more) {
        Map<String, String> given = new HashMap<>(Map.of("orders.format", format, "time-zone", "Asia/Shanghai"));
        for (int i = 0; i < more.length; i += 2) {
            given.put(more[i], more[i + 1]);
        }
        return new OrderDecoder(Settings.of(given), "order-lines");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTC", "America/Los_Angeles", "Asia/Kathmandu"})
    void everyFormatGivesTheSameLineWhateverTheZoneOfTheJvm(String zone) {
        TimeZone before = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        try {
            ONE_LINE.forEach((format, message) -> assertThat(Decoding.of(decoder(format), message).records)
                    .as(format)
                    .extracting(
                            OrderRecord::orderId,
                            OrderRecord::id,
                            OrderRecord::ts,
                            OrderRecord::amount,
                            OrderRecord::extra)
                    .containsExactly(tuple(
                            "1",
                            "2",
                            Instant.parse("2024-05-01T02:00:00Z").toEpochMilli(),
                            new BigDecimal("12.50"),
                            "{\"tax\":3}")));
        } finally {
            TimeZone.setDefault(before);
        }
    }

    @Test
    void aDebeziumDecimalOfUnknownScaleIsRefusedUntilTheSettingGivesIt() {
        assertThat(Decoding.of(decoder("debezium"), DEBEZIUM).letters.get(0).detail())
                .contains("orders.cdc.decimal-scale");
        assertThat(Decoding.of(decoder("debezium", "orders.cdc.decimal-scale", "3"), DEBEZIUM)
                        .records
                        .get(0)
                        .amount())
                .isEqualTo("1.250");
    }

    @Test
    void theFilterComesBeforeValidationAndAnUpdateThatFailsItWithdraws() {
        OrderDecoder decoder = decoder("maxwell", "orders.lines.filter", "state=paid");
        String row = "'data':{'order_id':1,'line_id':2,'ts':null,'state':'open'}}";

        assertThat(Decoding.of(decoder, "{'table':'order_lines','type':'insert'," + row).skipped)
                .isOne();
        assertThat(Decoding.of(decoder, "{'table':'order_lines','type':'update'," + row).records)
                .extracting(OrderRecord::kind)
                .containsExactly(Kind.WITHDRAWAL);
    }

    @Test
    void anUpdateThatMovesARowToAnotherOrderWithdrawsItFromTheOld() {
        String update = "{'table':'order_lines','type':'update','old':{'order_id':9},'data':" + ROW + "}";
        assertThat(Decoding.of(decoder("maxwell"), update).records)
                .extracting(OrderRecord::kind, OrderRecord::orderId)
                .containsExactly(tuple(Kind.WITHDRAWAL, "9"), tuple(Kind.ROW, "1"));
    }

    @Test
    void eachOfCanalsRowsHasItsOwnIndexAndFate() {
        Decoding<OrderRecord> rows = Decoding.of(
                decoder("canal"), "{'table':'order_lines','type':'INSERT','data':[" + ROW + ",{}," + ROW + "]}");
        assertThat(rows.records).extracting(record -> record.position().index()).containsExactly(0, 2);
        assertThat(rows.letters).extracting(letter -> letter.position().index()).containsExactly(1);
    }

    @Test
    void ddlAndOtherTablesAreSkippedButAnotherFormatIsRefused() {
        assertThat(Decoding.of(decoder("canal"), "{'table':'order_lines','type':'ALTER','isDdl':true}").skipped)
                .isOne();
        assertThat(Decoding.of(decoder("maxwell"), "{'table':'cart','type':'insert','data':{}}").skipped)
                .isOne();
        assertThat(Decoding.of(decoder("debezium"), "{'ddl':'drop table cart'}").skipped)
                .isOne();
        assertThat(Decoding.of(decoder("maxwell"), ONE_LINE.get("canal"))
                        .letters
                        .get(0)
                        .detail())
                .contains("orders.format");
    }

    @ParameterizedTest
    @ValueSource(strings = {"'\\u0000'", "{'\\ud800':1}", "NaN", "1e999"})
    void otherFieldsThatJsonbCannotHoldAreRefused(String value) {
        assertThat(Decoding.of(decoder("json"), ROW.replace("3}", value + "}")).letters)
                .hasSize(1);
    }

    @Test
    void aRecordComesBackFromTheLateTopicAsItWas() {
        LateOrder late = new LateOrder(
                OrderStream.LINES, Decoding.of(decoder("json"), ROW).records.get(0));
        byte[] message = late.toMessage("order-lines", "ours");

        assertThat(Decoding.of(LateOrder.decoder("ours"), message).records).containsExactly(late);
        assertThat(Decoding.of(LateOrder.decoder("theirs"), message).skipped).isOne();
    }
}
