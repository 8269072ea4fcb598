package io.lowwater.retention;

import io.lowwater.config.CalendarPeriod;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoField;

/**
 * The times at which one table's partitions begin: every so many days or months of a zone. Retention removes whole steps of it.
 *
 * @param step the number of periods in a partition
 */
record PartitionGrid(CalendarPeriod period, long step, ZoneId zone) {
    /** A statement that does not name a time is planned for every partition, so a long retention gets wider ones. */
    private static final long MOST_PARTITIONS = 100;

    private static final long SHORTEST_MONTH_DAYS = 28;

    static PartitionGrid of(CalendarPeriod period, Duration retention, ZoneId zone) {
        long periods = retention.toDays() / (period == CalendarPeriod.MONTH ? SHORTEST_MONTH_DAYS : 1);
        return new PartitionGrid(period, Math.max(1, (periods + MOST_PARTITIONS - 1) / MOST_PARTITIONS), zone);
    }

    /** The last bound at or before the time. */
    long floor(long time) {
        return bound(time, 0);
    }

    /** The first bound after the time. */
    long next(long time) {
        return bound(time, 1);
    }

    private long bound(long time, int stepsOn) {
        LocalDate date = CalendarPeriod.date(time, zone);
        ChronoField field = period == CalendarPeriod.MONTH ? ChronoField.PROLEPTIC_MONTH : ChronoField.EPOCH_DAY;
        LocalDate first = period == CalendarPeriod.MONTH ? date.withDayOfMonth(1) : date;
        return CalendarPeriod.start(
                first.with(field, (Math.floorDiv(first.getLong(field), step) + stepsOn) * step), zone);
    }
}
