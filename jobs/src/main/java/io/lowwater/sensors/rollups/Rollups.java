package io.lowwater.sensors.rollups;

import io.lowwater.config.CalendarPeriod;
import io.lowwater.config.DerivedSettings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.reading.Stretch;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps the rollups, within the caller's transaction. A change of a window only <i>opens</i> its periods, whose rows the view then computes whenever
 * it is read: an hour from its windows, a day from its hours, and a month from its days. Once no more change is expected, a period is <i>closed</i>,
 * which stores its rows. So a window costs no write of a rollup, however often it changes.
 *
 * <p>The day and the month of an open hour are open too.
 */
public final class Rollups {
    private static final int OPENED_AT_ONCE = 20_000;

    /** An hour of default windows has 240, and a day 5,760. */
    private static final int WINDOWS_CLOSED_AT_ONCE = 200_000;

    private static final int MOST_CLOSED_AT_ONCE = 5_000;

    private final Connection connection;
    private final ZoneId zone;
    private final List<CalendarPeriod> periods;
    private final long from;

    /** The shortest periods that are yet to be opened. */
    private final List<Stretch> touched = new ArrayList<>();

    private long lastStart;
    private long lastEnd;

    public Rollups(Connection connection, DerivedSettings settings) throws SQLException {
        this.connection = connection;
        zone = settings.zone();
        periods = RollupTables.kept(settings);
        from = RollupTables.from(connection);
    }

    /** Notes that the window with this start has changed. It is cheapest if each sensor's windows come together and in order. */
    public void touch(String sensorId, long windowStart) throws SQLException {
        if (windowStart < lastStart || windowStart >= lastEnd) {
            lastStart = periods.get(0).start(windowStart, zone);
            lastEnd = periods.get(0).end(windowStart, zone);
        }
        Stretch period = new Stretch(sensorId, lastStart, lastEnd);
        if (touched.isEmpty() || !touched.get(touched.size() - 1).equals(period)) {
            touched.add(period);
        }
        if (touched.size() >= OPENED_AT_ONCE) {
            openTouched();
        }
    }

    /** Opens the periods of the touched windows. */
    public void openTouched() throws SQLException {
        List<Stretch> opening = List.copyOf(touched);
        touched.clear();
        for (CalendarPeriod period : periods) {
            opening = open(period, opening);
        }
    }

    /** Opens every period of these sensors that can be computed again and has stored rows, or is the month of a stored day. */
    public void reopen(List<String> sensorIds) throws SQLException {
        long windowsFrom = Catalog.windowsFrom(connection);
        for (CalendarPeriod period : periods) {
            boolean month = period == CalendarPeriod.MONTH;
            List<Stretch> opening = Sql.list(
                    connection,
                    "select distinct sensor_id, to_millis(period_start) from rollup_rows where sensor_id = any (?) and period in (?, ?) and period_start >= from_millis(?)",
                    row -> new Stretch(row.getString(1), row.getLong(2), row.getLong(2) + 1),
                    sensorIds.toArray(String[]::new),
                    period.word(),
                    (month ? CalendarPeriod.DAY : period).word(),
                    Sql.atLeastEarliest(month ? Times.NONE : windowsFrom));
            for (CalendarPeriod containing : periods.subList(periods.indexOf(period), periods.size())) {
                opening = open(containing, opening);
            }
        }
    }

    /** Stores the rows of some open periods that end by the time, the shortest periods first. Returns whether there may be more. */
    public boolean closeSome(long time, long windowSize) throws SQLException {
        for (CalendarPeriod period : periods) {
            // The statement below takes far longer to plan than this takes to run, and most rounds have nothing to
            // close.
            if (!Sql.exists(
                    connection,
                    "select from open_periods where period = ? and period_end <= from_millis(?)",
                    period.word(),
                    Sql.atLeastEarliest(time))) {
                continue;
            }
            long windows = period == periods.get(0)
                    ? Duration.ofHours(period == CalendarPeriod.HOUR ? 1 : 24).toMillis() / windowSize
                    : 1;
            long most = Math.max(1, Math.min(MOST_CLOSED_AT_ONCE, WINDOWS_CLOSED_AT_ONCE / windows));
            // All parts of the statement see one snapshot, so the view still has the periods that it deletes.
            long closed = Sql.number(
                    connection, """
                    with closing as (
                        delete from open_periods
                        where ctid = any (array(select ctid from open_periods where period = ? and period_end <= from_millis(?) order by period_end limit ?))
                        returning sensor_id, period_start
                    ), stored as (
                        insert into rollup_rows
                        select r.* from closing c,
                        lateral (select * from open_%ss o where o.sensor_id = c.sensor_id and o.period_start = c.period_start offset 0) r
                    )
                    select count(*) from closing""".formatted(period.word()), period.word(), Sql.atLeastEarliest(time), most);
            if (closed == most) {
                return true;
            }
        }
        return false;
    }

    /** Opens the periods in which the stretches begin, and returns those that were not open. */
    private List<Stretch> open(CalendarPeriod period, List<Stretch> within) throws SQLException {
        Map<Long, long[]> bounds = new HashMap<>();
        List<Stretch> wanted = within.stream()
                .map(one -> {
                    long[] known = bounds.computeIfAbsent(
                            one.from(), time -> new long[] {period.start(time, zone), period.end(time, zone)});
                    return new Stretch(one.sensorId(), known[0], known[1]);
                })
                .filter(one -> one.from() >= from)
                .distinct()
                .toList();
        if (wanted.isEmpty()) {
            return wanted;
        }
        return Sql.list(
                connection,
                """
                with opened as (
                    insert into open_periods
                    select id, ?, from_millis(start), from_millis(stop) from unnest(?::text[], ?::bigint[], ?::bigint[]) as i (id, start, stop)
                    on conflict do nothing returning *
                ), outdated as (
                    delete from rollup_rows r using opened o
                    where (r.sensor_id, r.period, r.period_start) = (o.sensor_id, o.period, o.period_start)
                )
                select sensor_id, to_millis(period_start), to_millis(period_end) from opened""",
                row -> new Stretch(row.getString(1), row.getLong(2), row.getLong(3)),
                period.word(),
                Sql.texts(wanted, Stretch::sensorId),
                Sql.longs(wanted, Stretch::from),
                Sql.longs(wanted, Stretch::to));
    }
}
