package io.lowwater.cli.input;

import io.lowwater.config.SettingsException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The value of {@code --time-format}: a pattern of {@link DateTimeFormatter}, or a spreadsheet's day numbers. */
final class TimeFormat {
    static final String DAY_NUMBERS = "excel";

    private static final LocalDateTime DAY_ZERO = LocalDateTime.of(1899, 12, 30, 0, 0);

    private final String pattern;
    private final @Nullable DateTimeFormatter formatter;

    TimeFormat(String pattern) {
        this.pattern = pattern;
        try {
            formatter = pattern.equals(DAY_NUMBERS)
                    ? null
                    : new DateTimeFormatterBuilder()
                            .parseCaseInsensitive()
                            .appendPattern(pattern)
                            .parseDefaulting(ChronoField.ERA, 1)
                            .toFormatter(Locale.ENGLISH)
                            .withResolverStyle(ResolverStyle.STRICT);
        } catch (IllegalArgumentException e) {
            throw new SettingsException("--time-format is '" + pattern + "' (" + e.getMessage()
                    + "); expected a pattern such as 'dd.MM.yyyy HH:mm:ss'");
        }
    }

    /** The time in ISO-8601, with an offset only if the cell has a zone. */
    String iso(String cell) {
        if (formatter == null) {
            if (!cell.matches("\\d{1,6}([.,]\\d+)?")) {
                throw mismatch(cell);
            }
            // A day number has too few digits for milliseconds.
            return DAY_ZERO.plusSeconds(
                            Math.round(Double.parseDouble(cell.replace(',', '.')) * TimeUnit.DAYS.toSeconds(1)))
                    .toString();
        }
        try {
            TemporalAccessor parts = formatter.parse(cell);
            LocalTime clock = parts.query(TemporalQueries.localTime());
            if (clock == null
                    && Stream.of(ChronoField.HOUR_OF_AMPM, ChronoField.MINUTE_OF_HOUR)
                            .anyMatch(parts::isSupported)) {
                throw mismatch(cell);
            }
            LocalDateTime time = LocalDate.from(parts).atTime(clock == null ? LocalTime.MIDNIGHT : clock);
            ZoneId zone = parts.query(TemporalQueries.zone());
            return zone == null
                    ? time.toString()
                    : time.atZone(zone).toInstant().toString();
        } catch (DateTimeException e) {
            throw mismatch(cell);
        }
    }

    @Override
    public String toString() {
        return pattern;
    }

    private Unclear mismatch(String cell) {
        return new Unclear(
                "the time '" + cell + "' does not fit --time-format '" + pattern
                        + "' (yyyy is the year, MM the month, dd the day, HH the hour, mm the minute, ss the second, and 'hh a' an hour with AM or PM)");
    }
}
