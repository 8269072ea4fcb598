package io.lowwater.config;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as users write them: {@code 250ms}, {@code -5s}, {@code 1.5h}. */
public final class Durations {
    private static final Pattern FORM = Pattern.compile("([-+]?\\d{1,15}(?:\\.\\d{1,9})?) ?(ms|s|min|h|d)");
    private static final List<String> UNITS = List.of("d", "h", "min", "s", "ms");
    private static final long[] UNIT_MILLIS = {86_400_000, 3_600_000, 60_000, 1_000, 1};

    /** A century, which keeps every sum of a time and a few durations within PostgreSQL's range. */
    private static final BigDecimal LONGEST = BigDecimal.valueOf(36_500 * UNIT_MILLIS[0]);

    private Durations() {}

    public static Duration parse(String text) {
        if (text.equals("0")) {
            return Duration.ZERO;
        }
        Matcher form = FORM.matcher(text);
        Setting.require(form.matches(), "a duration in ms, s, min, h or d, such as 15s");
        BigDecimal millis =
                new BigDecimal(form.group(1)).multiply(BigDecimal.valueOf(UNIT_MILLIS[UNITS.indexOf(form.group(2))]));
        Setting.require(millis.abs().compareTo(LONGEST) <= 0, "at most 36500d");
        Setting.require(millis.stripTrailingZeros().scale() <= 0, "a whole number of milliseconds");
        return Duration.ofMillis(millis.longValue());
    }

    public static String format(Duration duration) {
        return format(duration.toMillis());
    }

    /** Uses the largest unit that gives a whole number. */
    public static String format(long millis) {
        if (millis == 0) {
            return "0s";
        }
        int unit = 0;
        while (millis % UNIT_MILLIS[unit] != 0) {
            unit++;
        }
        return millis / UNIT_MILLIS[unit] + UNITS.get(unit);
    }
}
