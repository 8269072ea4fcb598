package io.lowwater.dwd.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.ParsedOnce;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.dwd.decode.BuiltInRow;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Decoders;
import io.lowwater.dwd.layout.TableCounts;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.Decoding;
import io.lowwater.format.Message;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Decodes messages and applies their changes to rows in memory. Single quotes stand for double ones. */
public final class Changes {
    public final List<DeadLetter> letters = new ArrayList<>();
    public final TableCounts counts = new TableCounts();
    public final Settings settings;

    /** The live rows, by what identifies them in a join. */
    private final Map<List<Object>, StoredRow> live = new LinkedHashMap<>();

    private final Decoder<Change> decoder;
    private final RowsInMemory rows;
    private long offset;

    /** Each setting is {@code KEY=VALUE}. The messages are those of the shared topic, or else of the lines' own. */
    public Changes(String format, String... more) {
        Map<String, String> given = new HashMap<>(Map.of("orders.format", format));
        Stream.of(more).forEach(setting -> given.put(setting.split("=", 2)[0], setting.split("=", 2)[1]));
        settings = ParsedOnce.settings(given);
        decoder = Decoders.of(
                settings, settings.dwd().stream(StreamDeclaration.LINES).topic());
        rows = new RowsInMemory(settings);
    }

    public Changes send(String... messages) {
        return keyed(null, messages);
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
        Decoding<Change> outcomes = new Decoding<>();
        decoder.decode(message, outcomes);
        letters.addAll(outcomes.letters);
        for (Change change : outcomes.records) {
            counts.add(change.outcome(), change.table(), 1);
            for (StoredRow stored : rows.apply(change, letters::add)) {
                BuiltInRow row = named(stored);
                live.compute(
                        List.of(
                                stored.stream(),
                                row.orderId(),
                                row.id(),
                                stored.row().recordKey()),
                        (identity, earlier) -> stored.arrival() == Arrival.ENDED ? null : stored);
            }
        }
        return this;
    }

    public List<StoredRow> stored() {
        return List.copyOf(live.values());
    }

    public List<BuiltInRow> live() {
        return live.values().stream().map(this::named).toList();
    }

    /** Each live row as {@code ORDER/ID AMOUNT}. */
    public List<String> rows() {
        return live().stream()
                .map(row -> row.orderId() + "/" + row.id() + " " + row.amount())
                .toList();
    }

    public List<String> refusals() {
        return letters.stream()
                .map(letter -> letter.reason() + ": " + letter.detail())
                .toList();
    }

    private BuiltInRow named(StoredRow stored) {
        return BuiltInRow.of(
                settings, stored.stream(), stored.row().values(), stored.row().place());
    }

    private static byte[] bytes(String json) {
        return json.replace('\'', '"').getBytes(UTF_8);
    }
}
