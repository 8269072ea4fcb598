package io.lowwater.cli.input;

import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A date of three numbers in an order that is not known yet, with its time of day.
 *
 * @param mark what separates the numbers
 * @param rest what follows the hour: the minutes, the seconds and any zone
 */
record LocalDateText(String first, int middle, String third, char mark, int hour, String rest) {
    private static final int MONTHS = 12;
    private static final int DAYS = 31;
    private static final int HALF_DAY = 12;
    private static final Pattern DATE = Pattern.compile("(\\d{1,4})([-/.])(\\d{1,2})\\2(\\d{1,4})(?:(?:T|,?\\s+)"
            + "(\\d{1,2})((?::\\d\\d){1,2}(?:[.,]\\d+)?|(?:\\.\\d\\d){2})[\\s\u202f]*([AaPp][Mm])?(.*))?");
    private static final List<String> MONTH_NAMES =
            List.of("jan feb mar apr may jun jul aug sep oct nov dec".split(" "));
    private static final Pattern NAMED_MONTH =
            Pattern.compile("(?i)(?:(?<before>\\d\\d?)[- ]|(?=\\D+\\d\\d?,? ))(?<month>" + String.join("|", MONTH_NAMES)
                    + ")[a-z]*\\.?[- ](?:(?<after>\\d\\d?),? )?(?<year>\\d{4})(?<rest>.*)");

    /** Null if the cell is no such date. An English one, such as 13 May 2024 or May 13, 2024, gets its year first. */
    static @Nullable LocalDateText of(String cell) {
        Matcher date = DATE.matcher(cell);
        if (!date.matches()) {
            Matcher named = NAMED_MONTH.matcher(cell);
            if (!named.matches()) {
                return null;
            }
            int month = 1 + MONTH_NAMES.indexOf(named.group("month").toLowerCase(Locale.ROOT));
            String day = named.group("before") != null ? named.group("before") : named.group("after");
            return of(named.group("year") + "/" + month + "/" + day + named.group("rest"));
        }
        int hour = date.group(5) == null ? 0 : Integer.parseInt(date.group(5));
        if (date.group(7) != null && hour <= HALF_DAY) {
            hour = hour % HALF_DAY + (date.group(7).equalsIgnoreCase("pm") ? HALF_DAY : 0);
        }
        String clock = Objects.requireNonNullElse(date.group(6), ":00");
        String rest = (clock.startsWith(".") ? clock.replace('.', ':') : clock.replace(',', '.'))
                + Objects.requireNonNullElse(date.group(8), "");
        return new LocalDateText(
                date.group(1),
                Integer.parseInt(date.group(3)),
                date.group(4),
                date.group(2).charAt(0),
                hour,
                rest);
    }

    boolean startsWithYear() {
        return first.length() == 4;
    }

    /** Whether each number is within the range of its part. */
    boolean fits(InputOptions.DateOrder order) {
        return month(order) >= 1 && month(order) <= MONTHS && day(order) >= 1 && day(order) <= DAYS;
    }

    /** The order that this date has if no other date tells more, or null if it is ambiguous. Dots mean that the day comes first. */
    InputOptions.@Nullable DateOrder usualOrder() {
        if (third.length() < 4 && mark == '-') {
            return null;
        }
        if (middle > MONTHS) {
            return InputOptions.DateOrder.MDY;
        }
        return mark == '.' || Integer.parseInt(first) > MONTHS ? InputOptions.DateOrder.DMY : null;
    }

    /** The minute since the epoch, in an order that {@link #fits}. */
    long minute(InputOptions.DateOrder order) {
        long day = LocalDate.of(year(order), month(order), 1).toEpochDay() + day(order) - 1;
        return TimeUnit.DAYS.toMinutes(day) + TimeUnit.HOURS.toMinutes(hour) + Integer.parseInt(rest, 1, 3, 10);
    }

    boolean isMidnight() {
        return hour == 0 && rest.matches("[:.0]*");
    }

    boolean hasSameDate(LocalDateText other) {
        return first.equals(other.first) && middle == other.middle && third.equals(other.third);
    }

    String iso(InputOptions.DateOrder order) {
        return String.format(Locale.ROOT, "%04d-%02d-%02dT%02d%s", year(order), month(order), day(order), hour, rest);
    }

    private int year(InputOptions.DateOrder order) {
        int year = Integer.parseInt(order == InputOptions.DateOrder.YMD ? first : third);
        return year + (year >= 100 ? 0 : year < 70 ? 2000 : 1900);
    }

    private int month(InputOptions.DateOrder order) {
        return order == InputOptions.DateOrder.MDY ? Integer.parseInt(first) : middle;
    }

    private int day(InputOptions.DateOrder order) {
        return switch (order) {
            case DMY -> Integer.parseInt(first);
            case MDY -> middle;
            case YMD -> Integer.parseInt(third);
        };
    }
}
