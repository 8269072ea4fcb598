package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lowwater.config.Settings;
import io.lowwater.ingest.Decoder.Outcomes;
import io.lowwater.ingest.Refusal.Reason;
import org.jspecify.annotations.Nullable;

/** Reads one reading: a JSON object or a bare line. */
final class ReadingParser implements Batch.Element<Reading> {
    /** Senders that differ in their layout would otherwise pay for a new template with every message. */
    private static final int MISSES_PER_TEMPLATE = 64;

    private final ReadingRules rules;
    private final Json json = new Json();
    private @Nullable ReadingTemplate template;
    private int misses;

    ReadingParser(Settings settings) {
        rules = new ReadingRules(settings);
    }

    @Override
    public int decode(Message message, byte[] bytes, int from, int to, int index, Outcomes<Reading> outcomes) {
        ReadingTemplate usual = fit(bytes, from, to, message.timestamp());
        if (usual == null) {
            outcomes.accept(read(message, bytes, from, to, index));
        } else {
            String id = new String(bytes, usual.idFrom, usual.idTo - usual.idFrom, ISO_8859_1);
            outcomes.accept(new Reading(id, usual.time, usual.value, message.position(index)));
        }
        return 1;
    }

    /** The template, holding the values, if the bytes are an acceptable reading that fits it. */
    @Nullable
    ReadingTemplate fit(byte[] bytes, int from, int to, long timestamp) {
        return template != null && to - from <= Limits.RECORD_BYTES && template.read(bytes, from, to, timestamp)
                ? template
                : null;
    }

    private Reading read(Message message, byte[] bytes, int from, int to, int index) {
        if (bytes[from] == '{') {
            json.read(bytes, from, to);
            return object(message, index);
        }
        if (!Batch.isFirst(bytes, from)) {
            throw Reason.MALFORMED.because("expected a JSON object in the array");
        }
        return line(Texts.utf8(bytes, from, to), message);
    }

    private Reading object(Message message, int index) {
        String id = rules.sensorId.id(json, find(rules.sensorId));
        long time = rules.needsOwnTime() ? rules.ts.time(rules.times, json, find(rules.ts)) : 0;
        double value = rules.temperature.reading(json, find(rules.temperature));
        if (misses++ % MISSES_PER_TEMPLATE == 0) {
            template = ReadingTemplate.of(rules, json, find(rules.sensorId), find(rules.ts), find(rules.temperature));
        }
        return rules.reading(id, time, value, message, index);
    }

    private int find(Field field) {
        return json.find(Json.ROOT, field.path());
    }

    private Reading line(String line, Message message) {
        String[] cells = line.split(",", 4);
        boolean complete = cells.length == 3 || (cells.length == 2 && !rules.needsOwnTime());
        if (!complete || line.indexOf('\n') >= 0) {
            throw Reason.MALFORMED.because("expected a JSON object, or one line such as sensor_1,1547718199,35.8");
        }
        String id = Texts.id(rules.sensorId.path(), unquote(cells[0]));
        long time = rules.needsOwnTime() ? rules.ts.time(rules.times, unquote(cells[1])) : 0;
        double value = Numbers.reading(rules.temperature.path(), unquote(cells[cells.length - 1]));
        return rules.reading(id, time, value, message, 0);
    }

    private static String unquote(String cell) {
        String text = cell.strip();
        boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
        return quoted ? text.substring(1, text.length() - 1) : text;
    }
}
