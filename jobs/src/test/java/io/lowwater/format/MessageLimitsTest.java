package io.lowwater.format;

import static io.lowwater.core.Limits.MESSAGE_LETTERS;
import static io.lowwater.core.Limits.MESSAGE_RECORDS;
import static io.lowwater.core.Limits.PAYLOAD_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.dwd.decode.Decoders;
import io.lowwater.sensors.decode.ReadingDecoder;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every kind of message that holds several records has the same limits. */
class MessageLimitsTest {
    private static final String READING = "{'sensor_id':'a','ts':1547718199,'temperature':1}";
    private static final String ORDER = "{'order_id':1,'ts':1547718199}";

    enum Batch {
        READINGS("[%s]", ",", READING, "1"),
        NESTED_READINGS("{'rows':[%s]}", ",", READING, "1"),
        POINTS("%s", "\n", "m,sensor_id=a temperature=1 1547718199", "x"),
        ORDERS("[%s]", ",", ORDER, "1"),
        CANAL_ROWS(
                "{'type':'INSERT','table':'orders','pkNames':['order_id'],'data':[%s]}",
                ",", ORDER, "{'order_id':1,'ts':[]}");

        private final String form;
        private final String separator;
        private final String good;
        private final String bad;

        Batch(String form, String separator, String good, String bad) {
            this.form = form;
            this.separator = separator;
            this.good = good;
            this.bad = bad;
        }

        String message(int badRecords, int goodRecords) {
            return form.formatted(
                    Stream.of(Collections.nCopies(badRecords, bad), Collections.nCopies(goodRecords, good))
                            .flatMap(List::stream)
                            .collect(Collectors.joining(separator)));
        }

        Decoding<?> decode(String message) {
            Decoder<?> decoder =
                    switch (this) {
                        case ORDERS -> Decoders.of(Settings.of(Map.of()), "orders");
                        case CANAL_ROWS -> Decoders.of(Settings.of(Map.of("orders.format", "canal")), "orders");
                        default ->
                            new ReadingDecoder(
                                    Settings.of(Map.of("sensors.records", "rows", "sensors.format", "influx")));
                    };
            return Decoding.of(decoder, message);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aMessageIsReadUpToTheLimitOfRecordsAndRefusedWholeBeyondIt(Batch batch) {
        Decoding<?> full = batch.decode(batch.message(0, MESSAGE_RECORDS));
        assertThat(full.records.size()).isEqualTo(MESSAGE_RECORDS);
        assertThat(full.letters).isEmpty();

        for (String message : List.of(batch.message(0, MESSAGE_RECORDS + 1), batch.message(600_000, 1))) {
            Decoding<?> over = batch.decode(message);
            assertThat(over.records.size()).isZero();
            assertThat(over.letters).singleElement().satisfies(letter -> {
                assertThat(letter.reason()).isEqualTo("too_large");
                assertThat(letter.detail()).contains("send them in several messages", "look at the rest in Kafka");
                assertThat(letter.payload().length).isEqualTo(PAYLOAD_BYTES);
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void oneLetterWithTheWholeMessageStandsForTheRefusalsBeyondTheLimitAndGoodRecordsStillCount(Batch batch) {
        String message = batch.message(5000, 3);
        Decoding<?> decoded = batch.decode(message);

        // A refused change is handed on too, since it ends its row's earlier version.
        assertThat(decoded.records.size()).isEqualTo(batch == Batch.CANAL_ROWS ? 5003 : 3);
        assertThat(decoded.letters.size() + decoded.refusedWithoutLetter).isEqualTo(5000);
        assertThat(decoded.letters).hasSize(MESSAGE_LETTERS + 1).last().satisfies(letter -> {
            assertThat(letter.reason()).isEqualTo("too_many_refusals");
            assertThat(letter.position().index()).isEqualTo(MESSAGE_LETTERS);
            assertThat(letter.detail()).contains("the last 4900 of the message's 5000 refused records");
            assertThat(new String(letter.payload(), UTF_8)).isEqualTo(message.replace('\'', '"'));
        });
    }

    @Test
    void theLettersOfOneMessageShareALimitOfBytes() {
        String large = "'" + "x".repeat(PAYLOAD_BYTES / 3) + "',";
        Decoding<?> decoded = Batch.READINGS.decode("[" + large.repeat(40) + READING + "]");

        assertThat(decoded.records).hasSize(1);
        assertThat(decoded.letters)
                .extracting(DeadLetter::reason)
                .containsExactly("malformed", "malformed", "too_many_refusals");
        assertThat(decoded.letters.get(2).payload().length).isEqualTo(PAYLOAD_BYTES);
    }

    @Test
    void aLetterThatStandsForOthersHoldsNoDroppedField() {
        Decoder<?> decoder = Decoders.of(Settings.of(Map.of("orders.drop", "email")), "orders");
        for (int records : new int[] {500, MESSAGE_RECORDS}) {
            String message = "[" + "{'email':'ann@example.org'},".repeat(records) + ORDER + "]";
            assertThat(Decoding.of(decoder, message).letters)
                    .isNotEmpty()
                    .noneMatch(letter -> (letter.detail() + new String(letter.payload(), UTF_8)).contains("ann@"));
        }
    }

    @Test
    void oneRecordWithTooManyValuesOrAMessageWithTooManyBytesIsRefused() {
        assertThat(List.of(
                        Batch.ORDERS.decode("{'order_id':1,'ts':1,'x':[" + "1,".repeat(Limits.PARSED_VALUES) + "1]}"),
                        Batch.POINTS.decode("m " + "a=1,".repeat(Limits.PARSED_VALUES) + "a=1"),
                        Batch.READINGS.decode("[" + " ".repeat(Limits.RECORD_BYTES) + READING + "]")))
                .allSatisfy(decoded -> assertThat(decoded.letters)
                        .extracting(DeadLetter::reason)
                        .containsExactly("too_large"));
    }
}
