package io.lowwater.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.Durations;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Refusal.Reason;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;

/**
 * A field of the input. Its methods read a value of that field, or throw a {@link Refusal} that names the field. What they
 * return, PostgreSQL can store.
 *
 * @param path its name in the input
 * @param setting the key that gives that name
 */
public record Field(String path, String setting) {
    public JsonValue in(JsonValue object) {
        return object.find(path);
    }

    public JsonValue require(JsonValue value) {
        if (value.isNull()) {
            throw Reason.MISSING_FIELD.because(
                    value.isAbsent() ? "no field " + path + "; add it, or set " + setting : path + " is null");
        }
        return value;
    }

    public String id(JsonValue value) {
        String text = require(value).text();
        if (!value.isString() && !isFiniteNumber(value)) {
            throw Reason.BAD_ID.because(path + " is " + Refusal.quote(text) + "; expected text or a number");
        }
        return id(text);
    }

    public String id(String text) {
        if (text.isBlank()) {
            throw Reason.BAD_ID.because(path + " is empty");
        }
        return label(text);
    }

    /** An id that is compared with another stream's. A number loses the zeros after its point, so that it equals the same integer there. */
    public String key(JsonValue value) {
        return isFiniteNumber(value) && !value.isLong()
                ? decimal(value).stripTrailingZeros().toPlainString()
                : id(value);
    }

    /** Text that is short enough for an index. */
    public String label(String text) {
        if (exceeds(text, Limits.ID_BYTES)) {
            throw Reason.TOO_LARGE.because(path + " is longer than " + Limits.ID_BYTES + " bytes");
        }
        return storable(path, text);
    }

    public long time(Times times, JsonValue value) {
        long whole = require(value).isLong() ? Long.parseLong(value.text()) : -1;
        return whole >= 0 && Limits.holdsTime(times.ofWhole(whole)) ? times.ofWhole(whole) : time(times, value.text());
    }

    public long time(Times times, String text) {
        byte[] ascii = text.getBytes(StandardCharsets.US_ASCII);
        long usual = times.parseAscii(ascii, 0, ascii.length);
        try {
            return usual != Times.NONE ? usual : times.parse(text);
        } catch (IllegalArgumentException e) {
            throw Reason.BAD_TIME.because(path + " is " + Refusal.quote(text) + "; " + e.getMessage());
        }
    }

    /** A message without a Kafka timestamp has a negative one, and so nothing to compare with. */
    public void checkNotFuture(long time, long kafkaTimestamp, long maxFuture) {
        if (kafkaTimestamp >= 0 && time - maxFuture > kafkaTimestamp) {
            throw Reason.FUTURE_TIME.because(path + " is " + Times.iso(time) + ", more than max-future ("
                    + Durations.format(maxFuture) + ") ahead of its arrival at " + Times.iso(kafkaTimestamp)
                    + "; check the sender's clock and time-zone");
        }
    }

    public double reading(JsonValue value) {
        return isShortNumber(require(value)) ? limitedReading(value.text(), value.text()) : reading(value.text());
    }

    public double reading(String text) {
        return limitedReading(number(text), text);
    }

    /** Money or a quantity, with a scale of 0 or more so that it prints without an exponent. */
    public BigDecimal decimal(JsonValue value) {
        return isShortNumber(value) ? limitedDecimal(value.text()) : decimal(value.text());
    }

    public BigDecimal decimal(String text) {
        return limitedDecimal(number(text));
    }

    /** Refuses text that PostgreSQL cannot store. The subject says where it stands. */
    public static String storable(String subject, String text) {
        int i = 0;
        while (i < text.length()) {
            int c = text.codePointAt(i);
            if (c == 0 || (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE)) {
                throw Reason.BAD_TEXT.because(subject + " holds " + (c == 0 ? "a NUL" : "half of a surrogate pair")
                        + ", which PostgreSQL cannot store");
            }
            i += Character.charCount(c);
        }
        return text;
    }

    /** Whether the text takes more than so many bytes in UTF-8, where a char takes three at most. */
    public static boolean exceeds(String text, int bytes) {
        return text.length() > bytes / 3 && text.getBytes(UTF_8).length > bytes;
    }

    /** NaN and the infinities end in a letter. */
    private static boolean isFiniteNumber(JsonValue value) {
        return value.isNumber()
                && Character.isDigit(value.text().charAt(value.text().length() - 1));
    }

    /** Jackson has checked the syntax of such a number, and 11 characters leave no room for too long an exponent. */
    private static boolean isShortNumber(JsonValue value) {
        return isFiniteNumber(value) && value.text().length() <= 11;
    }

    private String number(String text) {
        if (!Limits.isNumber(text.strip())) {
            throw Reason.BAD_NUMBER.because(
                    path + " is " + Refusal.quote(text) + "; expected a finite number such as 21.5");
        }
        return text.strip();
    }

    /** Adding 0 turns negative zero into zero, since Java orders it below zero and PostgreSQL does not. */
    private double limitedReading(String number, String asSent) {
        double value = Double.parseDouble(number) + 0.0;
        if (!Limits.holdsReading(value)) {
            throw Reason.BAD_NUMBER.because(path + " is " + Refusal.quote(asSent) + "; expected 0 or a magnitude from "
                    + Limits.SMALLEST_READING + " to " + Limits.LARGEST_READING);
        }
        return value;
    }

    private BigDecimal limitedDecimal(String text) {
        BigDecimal number = new BigDecimal(text);
        if (number.scale() > Limits.DECIMAL_DIGITS
                || (long) number.precision() - number.scale() > Limits.DECIMAL_DIGITS) {
            throw Reason.BAD_NUMBER.because(
                    path + " has more than " + Limits.DECIMAL_DIGITS + " digits before or after the point");
        }
        return number.scale() < 0 ? number.setScale(0) : number;
    }
}
