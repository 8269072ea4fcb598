package io.lowwater.orders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.lowwater.config.ParsedOnce;
import io.lowwater.config.Secret;
import io.lowwater.format.Damage;
import io.lowwater.format.Decoding;
import io.lowwater.format.Message;
import io.lowwater.orders.changedata.ChangeDecoder;
import io.lowwater.orders.changedata.Changes;
import io.lowwater.postgres.PipelineSecret;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrderDecoderTest {
    static final Join LINES_JOIN = Join.all(ParsedOnce.settings(Map.of())).get(0);
    static final PipelineSecret SECRET = new PipelineSecret(new Secret("0123abcd"));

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

    static OrderDecoder decoder() {
        return new OrderDecoder(ParsedOnce.settings(Map.of("time-zone", "Asia/Shanghai")), "order-lines");
    }

    /** The records that the message makes, once its outcomes have been checked to be storable. */
    static List<OrderRecord> records(String format, byte[] message) {
        if (format.equals("json")) {
            return Damage.check(Decoding.of(decoder(), message));
        }
        Changes changes = new Changes(format, "time-zone=Asia/Shanghai");
        Damage.check(Decoding.of(ChangeDecoder.of(changes.settings, "order-lines"), message));
        return changes.send(new Message("topic", 1, 2, 3, Decoding.NOW, message))
                .live();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTC", "America/Los_Angeles", "Asia/Kathmandu"})
    void everyFormatGivesTheSameLineWhateverTheZoneOfTheJvm(String zone) {
        TimeZone before = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        try {
            ONE_LINE.forEach((format, message) -> assertThat(
                            records(format, message.replace('\'', '"').getBytes(UTF_8)))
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

    @ParameterizedTest
    @ValueSource(strings = {"'\\u0000'", "{'\\ud800':1}", "NaN", "1e999"})
    void otherFieldsThatJsonbCannotHoldAreRefused(String value) {
        assertThat(Decoding.of(decoder(), ROW.replace("3}", value + "}")).letters)
                .hasSize(1);
    }

    @Test
    void aRecordComesBackFromTheLateTopicAsItWas() {
        LateOrder late =
                new LateOrder("lines", Decoding.of(decoder(), ROW).records.get(0));
        byte[] message = late.toMessage(LINES_JOIN, "ours", SECRET);

        assertThat(Decoding.of(LateOrder.decoder("ours", SECRET), message).records)
                .containsExactly(late);
        assertThat(Decoding.of(LateOrder.decoder("theirs", SECRET), message).skipped)
                .isOne();
    }

    @Test
    void aLateMessageShowsNoOtherFieldAndNeedsThePipelinesSecret() {
        LateOrder late = new LateOrder(
                "lines", Decoding.of(decoder(), ROW).records.get(0).withExtra("{\"email\":\"ann@example.org\"}"));
        byte[] message = late.toMessage(LINES_JOIN, "ours", SECRET);

        assertThat(new String(message, StandardCharsets.UTF_8)).doesNotContain("email", "ann@");
        assertThat(Decoding.of(LateOrder.decoder("ours", SECRET), message).records)
                .containsExactly(late);
        assertThat(Decoding.of(LateOrder.decoder("ours", PipelineSecret.random()), message).letters)
                .hasSize(1);
    }

    /** The text was encrypted by this release, and must stay readable on a late topic. */
    @Test
    void theEncryptedFormIsFixed() {
        assertThat(SECRET.decrypt("dHdlbHZlIGJ5dGVzvvPKbOl2l5lOEux5ReduIlHqbsIjMYA="))
                .contains("{\"n\":1}");
    }
}
