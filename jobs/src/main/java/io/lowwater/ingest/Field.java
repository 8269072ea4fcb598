package io.lowwater.ingest;

import io.lowwater.config.Durations;
import io.lowwater.ingest.Refusal.Reason;
import java.time.Instant;

/**
 * A field of the input, and the checks that readings and orders share.
 *
 * @param path its name in the input
 * @param setting the key that gives that name
 */
record Field(String path, String setting) {

    int require(Json json, int node) {
        if (json.isNull(node)) {
            throw Reason.MISSING_FIELD.because(
                    node == Json.ABSENT ? "no field " + path + "; add it, or set " + setting : path + " is null");
        }
        return node;
    }

    String id(Json json, int node) {
        Json.Type type = json.type(require(json, node));
        String text = json.text(node);
        // NaN and the infinities pass for numbers, but end in a letter.
        if (type != Json.Type.STRING
                && !(type == Json.Type.NUMBER && Character.isDigit(text.charAt(text.length() - 1)))) {
            throw Reason.BAD_ID.because(path + " is " + Refusal.quote(text) + "; expected text or a number");
        }
        return Texts.id(path, text);
    }

    long time(Times times, Json json, int node) {
        long whole = FastNumbers.whole(json, require(json, node));
        long millis = whole == FastNumbers.UNUSUAL ? Long.MAX_VALUE : times.ofWhole(whole);
        return Limits.holdsTime(millis) ? millis : time(times, json.text(node));
    }

    double reading(Json json, int node) {
        double value = FastNumbers.reading(json, require(json, node));
        return Double.isNaN(value) ? Numbers.reading(path, json.text(node)) : value;
    }

    long time(Times times, String text) {
        try {
            return times.parse(text);
        } catch (IllegalArgumentException e) {
            throw Reason.BAD_TIME.because(path + " is " + Refusal.quote(text) + "; " + e.getMessage());
        }
    }

    /** A message without a Kafka timestamp has a negative one, and nothing to compare with. */
    void checkNotFuture(long time, Message message, long maxFuture) {
        if (message.timestamp() >= 0 && time - maxFuture > message.timestamp()) {
            throw Reason.FUTURE_TIME.because(path + " is " + Instant.ofEpochMilli(time) + ", more than max-future ("
                    + Durations.format(maxFuture) + ") ahead of its Kafka timestamp "
                    + Instant.ofEpochMilli(message.timestamp()) + "; check the sender's clock and time-zone");
        }
    }
}
