package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Measure;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonObject;
import io.lowwater.sensors.decode.ReadingTemplate.Text;
import io.lowwater.sensors.reading.Reading;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The fast path for the late topic. It reads a message that is laid out exactly as {@link LateReading#toMessage} writes it, with
 * no JSON parser. It leaves to the parser any other message, and one with an escape in a string, a time before 1970, or a value that has
 * an exponent or more than 15 characters. An instance serves one thread.
 */
final class LateReadingTemplate {
    private static final int NO_MATCH = JsonScanner.NO_MATCH;

    private static final Text SENSOR_ID = Text.of("{\"sensor_id\":");
    private static final Text TS = Text.of(",\"ts\":");
    private static final Text TEMPERATURE = Text.of(",\"temperature\":");
    private static final Text OTHER_MEASURES = Text.of(",\"other_measures\":{");
    private static final Text TOPIC = Text.of(",\"topic\":");
    private static final Text GENERATION = Text.of(",\"generation\":");
    private static final Text PARTITION = Text.of(",\"partition\":");
    private static final Text OFFSET = Text.of(",\"offset\":");
    private static final Text INDEX = Text.of(",\"index\":");
    private static final Text LATENESS = Text.of(",\"lateness_ms\":");
    private static final Text QUOTE = Text.of("\"");
    private static final Text COLON = Text.of(":");
    private static final Text COMMA = Text.of(",");
    private static final Text CLOSING_BRACE = Text.of("}");

    /** The last member, which names the pipeline, and the closing brace. */
    private final Text ending;

    private byte[] bytes = {};
    private int to;

    /** The index to read next. Once a step has not matched, this stays {@link #NO_MATCH}, and later steps return dummy values. */
    private int at;

    LateReadingTemplate(String pipelineId) {
        ending = Text.of(
                "," + new JsonObject().text("pipeline", pipelineId).toString().substring(1));
    }

    /** The late reading, or null if the element is left to the parser. */
    @Nullable
    LateReading match(Decoder.Element element) {
        bytes = element.bytes();
        at = element.from();
        to = element.to();

        expect(SENSOR_ID);
        String sensorId = plainString();
        long ts = whole(TS, 0, Limits.LATEST_TIME);
        Reading.Value[] values = values();
        skipTopic();
        Position position = new Position(
                (int) whole(GENERATION, 0, Integer.MAX_VALUE),
                (int) whole(PARTITION, 0, Integer.MAX_VALUE),
                whole(OFFSET, 0, Long.MAX_VALUE),
                (int) whole(INDEX, 0, Integer.MAX_VALUE));
        long lateness = whole(LATENESS, Long.MIN_VALUE, LateReading.LONGEST_LATENESS);
        expect(ending);
        return at == to && values.length > 0 && !sensorId.isBlank()
                ? new LateReading(new Reading(sensorId, ts, values, position), lateness)
                : null;
    }

    /** The temperature comes first in the message and last in the result, as with the parser. */
    private Reading.Value[] values() {
        Reading.Value temperature = skip(TEMPERATURE) ? new Reading.Value(Measure.TEMPERATURE, decimal()) : null;
        List<Reading.Value> values = new ArrayList<>();
        if (skip(OTHER_MEASURES)) {
            do {
                String measure = plainString();
                require(LateReading.isOtherMeasure(measure) && values.size() < Measure.MOST);
                for (Reading.Value earlier : values) {
                    require(!earlier.measure().equals(measure));
                }
                expect(COLON);
                values.add(new Reading.Value(measure, decimal()));
            } while (skip(COMMA));
            expect(CLOSING_BRACE);
        }
        if (temperature != null) {
            values.add(temperature);
        }
        return values.toArray(Reading.Value[]::new);
    }

    /** The source topic's name is there for other consumers. */
    private void skipTopic() {
        expect(TOPIC);
        at = at == NO_MATCH ? NO_MATCH : JsonScanner.stringEnd(bytes, at, to);
    }

    /** Reads a string that has no escape and is no longer than an id. */
    private String plainString() {
        expect(QUOTE);
        if (at == NO_MATCH) {
            return "";
        }
        int from = at;
        at = JsonScanner.unescapedEnd(bytes, from, to);
        String text = new String(bytes, from, at - from, UTF_8);
        require(at - from <= Limits.ID_BYTES);
        expect(QUOTE);
        return text;
    }

    /** Reads a member whose value is a whole number. The parser decides whether one beyond the bounds is valid. */
    private long whole(Text key, long least, long most) {
        expect(key);
        int from = at;
        long whole = skipNumber() ? PlainNumbers.whole(bytes, from, at) : PlainNumbers.NOT_WHOLE;
        require(whole != PlainNumbers.NOT_WHOLE && whole >= least && whole <= most);
        return whole;
    }

    private double decimal() {
        int from = at;
        double number = skipNumber() ? PlainNumbers.decimal(bytes, from, at) : Double.NaN;
        require(!Double.isNaN(number));
        return number;
    }

    /** Passes a number, and returns whether there was one. It stops before an exponent, where the next text then does not match. */
    private boolean skipNumber() {
        at = at == NO_MATCH || at == to ? NO_MATCH : JsonScanner.decimalEnd(bytes, at, to);
        return at != NO_MATCH;
    }

    /** Passes the text if it comes next, and returns whether it did. */
    private boolean skip(Text text) {
        int end = at == NO_MATCH ? NO_MATCH : text.skip(bytes, at, to);
        if (end != NO_MATCH) {
            at = end;
        }
        return end != NO_MATCH;
    }

    private void expect(Text text) {
        require(skip(text));
    }

    private void require(boolean condition) {
        if (!condition) {
            at = NO_MATCH;
        }
    }
}
