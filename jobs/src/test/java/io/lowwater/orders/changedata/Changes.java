package io.lowwater.orders.changedata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.OrderStream;
import io.lowwater.config.ParsedOnce;
import io.lowwater.config.Settings;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.Decoding;
import io.lowwater.format.Message;
import io.lowwater.orders.OrderRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/** Decodes change data and applies it in memory. Single quotes stand for double ones. */
public final class Changes {
    public final List<DeadLetter> letters = new ArrayList<>();
    public final TableCounts counts = new TableCounts();
    public final Settings settings;
    private final Map<List<Object>, OrderRecord> records = new LinkedHashMap<>();
    private final Decoder<SourceChange> decoder;
    private final ChangesInMemory rows;
    private long offset;

    /** Each setting is {@code KEY=VALUE}. The messages are those of the shared topic, or else of the lines' own. */
    public Changes(String format, String... more) {
        Map<String, String> given = new HashMap<>(Map.of("orders.format", format));
        Stream.of(more).forEach(setting -> given.put(setting.split("=", 2)[0], setting.split("=", 2)[1]));
        settings = ParsedOnce.settings(given);
        decoder = ChangeDecoder.of(
                settings, settings.orders().stream(OrderStream.LINES).topic());
        rows = new ChangesInMemory(settings);
    }

    public Changes send(String... messages) {
        Stream.of(messages).forEach(message -> send(0, Decoding.NOW, null, message));
        return this;
    }

    public Changes keyed(String key, String... messages) {
        Stream.of(messages).forEach(message -> send(0, Decoding.NOW, key, message));
        return this;
    }

    public Changes send(int partition, long timestamp, String key, String message) {
        return send(new Message(
                "topic", 1, partition, offset++, timestamp, key == null ? null : bytes(key), bytes(message)));
    }

    public Changes send(Message message) {
        Decoding<SourceChange> outcomes = new Decoding<>();
        decoder.decode(message, outcomes);
        letters.addAll(outcomes.letters);
        for (SourceChange change : outcomes.records) {
            counts.add(change.outcome(), change.table(), 1);
            rows.apply(
                    change,
                    record -> records.merge(
                            List.of(record.stream(), RecordIdentity.of(record)),
                            record,
                            BinaryOperator.maxBy(OrderRecord.BY_VERSION)),
                    letters::add);
        }
        return this;
    }

    /** The greatest version of each record, unless that is a withdrawal. */
    public List<OrderRecord> live() {
        return records.values().stream()
                .filter(record -> !record.isWithdrawal())
                .toList();
    }

    /** Each live record as {@code ORDER/ID AMOUNT}. */
    public List<String> rows() {
        return live().stream()
                .map(record -> record.orderId() + "/" + record.id() + " " + record.amount())
                .toList();
    }

    public List<String> refusals() {
        return letters.stream()
                .map(letter -> letter.reason() + ": " + letter.detail())
                .toList();
    }

    private static byte[] bytes(String json) {
        return json.replace('\'', '"').getBytes(UTF_8);
    }
}
