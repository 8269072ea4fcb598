package io.lowwater.config;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import org.jspecify.annotations.Nullable;

/** A period of a zone's calendar. Each lies within one of the next kind. Times are epoch milliseconds. */
public enum CalendarPeriod {
    HOUR,
    DAY,
    MONTH;

    private static final long HOUR_MILLIS = 3_600_000;

    public String word() {
        return Setting.word(this);
    }

    /** The start of the period that holds the time. */
    public long start(long time, ZoneId zone) {
        return switch (this) {
            case HOUR -> {
                long whole = wholeHour(time, zone.getRules());
                ZoneOffsetTransition change = zone.getRules().previousTransition(Instant.ofEpochMilli(time + 1));
                yield Math.max(
                        DAY.start(time, zone),
                        cutsAnHour(change) ? Math.max(whole, change.getInstant().toEpochMilli()) : whole);
            }
            case DAY -> start(date(time, zone), zone);
            case MONTH -> start(date(time, zone).withDayOfMonth(1), zone);
        };
    }

    /** The end of the period that holds the time, which is the start of the next. */
    public long end(long time, ZoneId zone) {
        return switch (this) {
            case HOUR -> {
                long whole = wholeHour(time, zone.getRules()) + HOUR_MILLIS;
                ZoneOffsetTransition change = zone.getRules().nextTransition(Instant.ofEpochMilli(time));
                yield Math.min(
                        DAY.end(time, zone),
                        cutsAnHour(change) ? Math.min(whole, change.getInstant().toEpochMilli()) : whole);
            }
            case DAY -> start(date(time, zone).plusDays(1), zone);
            case MONTH -> start(date(time, zone).withDayOfMonth(1).plusMonths(1), zone);
        };
    }

    /** The day that holds the time. A day that has begun goes on even if the clocks are put back across midnight. */
    public static LocalDate date(long time, ZoneId zone) {
        LocalDate shown = LocalDate.ofInstant(Instant.ofEpochMilli(time), zone);
        return start(shown.plusDays(1), zone) <= time ? shown.plusDays(1) : shown;
    }

    public static long start(LocalDate date, ZoneId zone) {
        return date.atStartOfDay(zone).toInstant().toEpochMilli();
    }

    private static long wholeHour(long time, ZoneRules rules) {
        long offset = 1000L * rules.getOffset(Instant.ofEpochMilli(time)).getTotalSeconds();
        return time - Math.floorMod(time + offset, HOUR_MILLIS);
    }

    /** Whether the clocks change by a part of an hour, as on Lord Howe Island. That leaves a short period. */
    private static boolean cutsAnHour(@Nullable ZoneOffsetTransition change) {
        return change != null && change.getDuration().toMillis() % HOUR_MILLIS != 0;
    }
}
