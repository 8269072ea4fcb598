package io.lowwater.ingest;

import io.lowwater.config.EpochUnit;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads times as epoch milliseconds, rounding down.
 *
 * @param zone the zone of text that names none
 * @param unit the unit of numbers
 */
public record Times(ZoneId zone, EpochUnit unit) implements Serializable {
    private static final Pattern DATE_TIME = Pattern.compile(
            "(?<year>\\d{4})(?<mark>[-/])(?<month>\\d\\d?)\\k<mark>(?<day>\\d\\d?)"
                    + "(?:[T ](?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>[0-5]\\d|60)(?:[.,](?<fraction>\\d+))?)?"
                    + "(?: ?(?<offset>Z|UTC|GMT|[-+]\\d\\d(?::?\\d\\d){0,2})(?:\\[[\\w/+-]+])?)?)?",
            Pattern.CASE_INSENSITIVE);

    /** Throws {@link IllegalArgumentException}, saying what it expects, if the text is no time within the limits. */
    public long parse(String text) {
        String time = text.strip();
        long millis = Numbers.isNumber(time) ? epoch(new BigDecimal(time)) : dateTime(time);
        if (!Limits.holdsTime(millis)) {
            throw outOfRange();
        }
        return millis;
    }

    /** A whole epoch number from 0 up, in milliseconds. The result may lie beyond the limits. */
    long ofWhole(long whole) {
        return switch (unitOf(whole)) {
            case S -> Math.min(whole, Long.MAX_VALUE / 1000) * 1000;
            case MS, AUTO -> whole;
            case US -> whole / 1000;
            case NS -> whole / 1_000_000;
        };
    }

    /**
     * The unit of an epoch number with this whole part. 1e11 is the year 5138 in seconds and 1973 in milliseconds, so
     * magnitude tells the unit of every time between those.
     */
    private EpochUnit unitOf(long whole) {
        if (unit != EpochUnit.AUTO) {
            return unit;
        }
        long magnitude = Math.abs(whole);
        if (magnitude < 100_000_000_000_000L) {
            return magnitude < 100_000_000_000L ? EpochUnit.S : EpochUnit.MS;
        }
        return magnitude < 100_000_000_000_000_000L ? EpochUnit.US : EpochUnit.NS;
    }

    /** A time that the clocks skipped moves forward by the gap; one that they repeated is the earlier of the two. */
    long inZone(LocalDateTime time) {
        return time.atZone(zone).toInstant().toEpochMilli();
    }

    private long epoch(BigDecimal number) {
        int wholeDigits = number.precision() - number.scale();
        if (number.signum() == 0 || wholeDigits < -3) {
            return Math.min(number.signum(), 0);
        }
        if (wholeDigits > 21) {
            throw outOfRange();
        }
        int shift =
                switch (unitOf(wholeDigits > 18 ? Long.MAX_VALUE : number.longValue())) {
                    case S -> 3;
                    case MS, AUTO -> 0;
                    case US -> -3;
                    case NS -> -6;
                };
        BigDecimal millis = number.scaleByPowerOfTen(shift).setScale(0, RoundingMode.FLOOR);
        return millis.precision() > 18 ? Long.MAX_VALUE : millis.longValue();
    }

    private long dateTime(String text) {
        Matcher parts = DATE_TIME.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("expected an epoch number or a time such as 2024-05-01T12:30:00Z");
        }
        try {
            String fraction = parts.group("fraction");
            LocalDateTime time = LocalDateTime.of(
                    part(parts, "year"),
                    part(parts, "month"),
                    part(parts, "day"),
                    part(parts, "hour"),
                    part(parts, "minute"),
                    Math.min(part(parts, "second"), 59),
                    fraction == null ? 0 : Integer.parseInt(fraction + "00", 0, 3, 10) * 1_000_000);
            String offset = parts.group("offset");
            return offset == null
                    ? inZone(time)
                    : time.toInstant(offset(offset)).toEpochMilli();
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("expected a date and time that exist", e);
        }
    }

    private static ZoneOffset offset(String text) {
        return Character.isLetter(text.charAt(0)) ? ZoneOffset.UTC : ZoneOffset.of(text);
    }

    private static int part(Matcher parts, String name) {
        String digits = parts.group(name);
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    private static IllegalArgumentException outOfRange() {
        return new IllegalArgumentException("expected a time in the years 1000 to 9999");
    }
}
