package io.lowwater.ingest;

import io.lowwater.ingest.Refusal.Reason;
import java.math.BigDecimal;
import java.util.regex.Pattern;

/** Reads numbers from text, within the limits. */
final class Numbers {
    private static final Pattern NUMBER = Pattern.compile("[-+]?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][-+]?\\d{1,9})?");

    private Numbers() {}

    /** Whether the text is a decimal number. NaN, infinities and Java's hexadecimal and suffixed forms are not. */
    static boolean isNumber(String text) {
        return text.length() <= Limits.NUMBER_LENGTH && NUMBER.matcher(text).matches();
    }

    /** A reading's value; never negative zero, which Java orders below zero and PostgreSQL does not. */
    static double reading(String field, String text) {
        double value = Double.parseDouble(require(field, text)) + 0.0;
        double magnitude = Math.abs(value);
        if (magnitude > Limits.LARGEST_READING || (value != 0 && magnitude < Limits.SMALLEST_READING)) {
            throw Reason.BAD_NUMBER.because(field + " is " + Refusal.quote(text) + "; expected 0 or a magnitude from "
                    + Limits.SMALLEST_READING + " to " + Limits.LARGEST_READING);
        }
        return value;
    }

    static BigDecimal decimal(String field, String text) {
        return limited(field, new BigDecimal(require(field, text)));
    }

    /** The number, with a scale of 0 or more so that it prints without an exponent. */
    static BigDecimal limited(String field, BigDecimal number) {
        if (number.scale() > Limits.DECIMAL_DIGITS
                || (long) number.precision() - number.scale() > Limits.DECIMAL_DIGITS) {
            throw Reason.BAD_NUMBER.because(
                    field + " has more than " + Limits.DECIMAL_DIGITS + " digits before or after the point");
        }
        return number.scale() < 0 ? number.setScale(0) : number;
    }

    private static String require(String field, String text) {
        String number = text.strip();
        if (!isNumber(number)) {
            throw Reason.BAD_NUMBER.because(
                    field + " is " + Refusal.quote(text) + "; expected a finite number such as 21.5");
        }
        return number;
    }
}
