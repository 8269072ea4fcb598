package io.lowwater.format;

import io.lowwater.config.Setting;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Why a record becomes a dead letter. It has no stack trace, since a topic may hold nothing but bad records. */
public final class Refusal extends RuntimeException {
    private static final int QUOTED_LENGTH = 60;

    /** The values of {@code dead_letters.reason}. */
    public enum Reason {
        MALFORMED,
        MISSING_FIELD,
        UNKNOWN_SHAPE,
        BAD_ID,
        BAD_TEXT,
        BAD_TIME,
        BAD_NUMBER,
        BAD_COLUMN,
        OUT_OF_RANGE,
        FUTURE_TIME,
        PAST_TIME,
        TOO_LARGE,
        TOO_MANY_REFUSALS,
        BAD_TRANSFORM,
        BAD_ENVELOPE,
        UNKNOWN_SCHEMA,
        UNKNOWN_SCALE,
        UNKNOWN_KEY,
        PARTIAL_ROW,
        BEHIND_HORIZON;

        public Refusal because(String detail) {
            return new Refusal(this, detail, null);
        }
    }

    private final Reason reason;
    private final String detail;

    private final @Nullable String recordId;

    private Refusal(Reason reason, String detail, @Nullable String recordId) {
        super(detail, null, false, false);
        this.reason = reason;
        this.detail = detail;
        this.recordId = recordId;
    }

    /** The same refusal, of a record that is known to be of this sensor or order. */
    public Refusal of(String id) {
        return new Refusal(reason, detail, id);
    }

    /** Only the start of a long key is kept, since each record of an array repeats it. */
    public DeadLetter letter(Message message, int index, byte[] payload) {
        byte[] key = message.key();
        return new DeadLetter(
                message.topic(),
                message.position(index),
                Setting.word(reason),
                detail(),
                payload,
                key == null ? null : Arrays.copyOf(key, Math.min(key.length, Limits.ID_BYTES)),
                recordId);
    }

    /** The letter of a record that was decoded earlier, and whose message is no longer at hand. */
    public DeadLetter letter(String topic, Position position, byte[] payload) {
        return new DeadLetter(topic, position, Setting.word(reason), detail(), payload, null, recordId);
    }

    /** The letter of a message that may hold a field which is to be stored nowhere. A parser's complaint may quote the message, so that goes too. */
    DeadLetter letterWithoutContent(Message message, int index) {
        String why = reason == Reason.MALFORMED ? "the message cannot be parsed" : detail();
        return new DeadLetter(
                message.topic(),
                message.position(index),
                Setting.word(reason),
                why
                        + "; it is not kept here, since it may hold fields that the settings leave out, so look at it in Kafka",
                new byte[0],
                null,
                null);
    }

    /** The refusal of a record that is older than what {@code prune} has removed. */
    public static Refusal behindHorizon(long time, long horizon) {
        return Reason.BEHIND_HORIZON.because(
                "ts is " + Times.iso(time) + ", but everything before " + Times.iso(horizon) + " has been pruned");
    }

    /** The start of a user's text, to be shown in a detail. */
    public static String quote(String text) {
        return "'" + (text.length() > QUOTED_LENGTH ? text.substring(0, QUOTED_LENGTH) + "..." : text) + "'";
    }

    /** What is wrong, with the characters that a terminal would obey spelled out. */
    public String detail() {
        StringBuilder text = new StringBuilder();
        detail.codePoints().forEach(c -> {
            int type = Character.getType(c);
            if (type == Character.CONTROL || type == Character.SURROGATE || type == Character.FORMAT) {
                text.append(String.format(Locale.ROOT, "\\u%04x", c));
            } else {
                text.appendCodePoint(c);
            }
        });
        return text.toString();
    }
}
