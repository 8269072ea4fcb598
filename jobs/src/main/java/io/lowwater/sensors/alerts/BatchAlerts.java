package io.lowwater.sensors.alerts;

import io.lowwater.config.AlertRule;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** Computes the alerts from all kept readings with plain SQL, for {@code verify}. It shares no code with the scans. */
public final class BatchAlerts {
    /**
     * A <i>piece</i> is a stretch in which one version of a rule covers a sensor at one place. A <i>period</i> is one in which an alert may run. A
     * track's missing measure is an empty text here, so that it can be joined on.
     */
    private static final String WATCHES = """
            create temporary table stays as
            select sensor_id, asset, site, during
            from (select *, int8range(start, lead(start) over (partition by sensor_id order by start, placed)) as during
                  from (select sensor_id, sensor_id as asset, null as site, bound_millis('-infinity') as start, false as placed from known_sensors
                        union all select sensor_id, asset, site, bound_millis(valid_from), true from sensor_placements) p) s;

            create temporary table covers as
            select sensor_id, rule, silent_for is not null as silence, coalesce(measure, '') as measure, low, high, outside_limits, max_gap,
                   coalesce(silent_for, held_for) as length, to_millis(applied_at) as applied, named,
                   int8range(bound_millis(valid_from), bound_millis(valid_to)) as valid
            from (select *, array(select replace(regexp_replace(item, '[\\\\%_]', '\\\\\\&', 'g'), '*', '%') from unnest(sensors) item where item like '%*%') as patterns
                  from alert_rules offset 0) r,
                 lateral (select sensor_id, bool_or(named) as named
                          from (select item as sensor_id, true as named from unnest(sensors) item where item not like '%*%'
                                union all select sensor_id, false from known_sensors where cardinality(patterns) > 0 and sensor_id like any (patterns)) matches group by 1) covered;

            create temporary table pieces as
            select covers.*, asset, valid * during as piece from covers join stays using (sensor_id) where valid && during and asset is not null;

            create temporary table periods as
            select sensor_id, rule, silence, measure, unnest(range_agg(piece)) as period from pieces
            group by 1, 2, 3, 4, case when not silence then asset end;

            create temporary table bounds as
            select sensor_id, rule, measure, piece as during, low, high from pieces where not silence and not outside_limits
            union all
            select sensor_id, rule, measure, piece * during, l.low, l.high
            from pieces join (select *, int8range(bound_millis(valid_from), bound_millis(lead(valid_from) over (partition by asset, measure order by valid_from))) as during
                              from asset_limits) l using (asset, measure)
            where outside_limits and piece && during;

            create temporary table floors as
            select sensor_id, rule, max(judged_from) as judged_from from alert_carryovers group by 1, 2;

            create temporary table temperature_senders as
            select sensor_id, bool_or(noted) as noted
            from (select sensor_id, true as noted from watched_sensors where sends_temperature
                  union all select distinct sensor_id, false from kept_values where measure = 'temperature' and ts <= now()) s group by 1;

            create index on floors (sensor_id); create index on temperature_senders (sensor_id);
            analyze covers, floors, temperature_senders;
            create temporary table tracks as
            select t.*, greatest(f.judged_from, alerts_from) as judged_from, c.started_at as carried_start, c.last_at as carried_last, c.highest, c.lowest, c.raised,
                   coalesce(nullif(t.measure, ''), case when s.noted is not null then 'temperature' end) as watched, coalesce(not s.noted, false) as unsettled,
                   silence_due is not null as awaits_check,
                   case when placed_from = bound_millis('-infinity') then greatest(applied, to_millis(first_seen_at)) else placed_from end as placed
            from (select sensor_id, rule, silence, measure, min(applied) as applied, min(applied) filter (where named) as named from covers group by 1, 2, 3, 4) t
                 cross join alert_clock left join floors f using (sensor_id, rule) left join temperature_senders s using (sensor_id) left join watched_sensors using (sensor_id)
                 left join (select sensor_id, bound_millis(min(valid_from)) as placed_from from sensor_placements where asset is not null group by 1) p using (sensor_id)
                 left join alert_carryovers c on (c.sensor_id, c.rule, c.silence, coalesce(c.measure, '')) = (t.sensor_id, t.rule, t.silence, t.measure);
            -- The planner often expects one row of the joins below, and then looks up the sensor of each row in these tables.
            create index on stays (sensor_id); create index on covers (sensor_id); create index on pieces (sensor_id);
            create index on periods (sensor_id); create index on bounds (sensor_id); create index on tracks (sensor_id);
            analyze stays, pieces, periods, bounds, tracks;

            create temporary table moments as
            select t.sensor_id, rule, silence, t.measure, to_millis(ts) as time, min(value) as lowest, max(value) as highest
            from tracks t join kept_values v on v.sensor_id = t.sensor_id and v.measure = coalesce(watched, v.measure)
            where to_millis(ts) >= judged_from and ts <= now()
              and not exists (select from withdrawals w where w.sensor_id = v.sensor_id and coalesce(w.measure, v.measure) = v.measure
                              and ts >= from_time and ts < to_time and undone_at is null)
            group by 1, 2, 3, 4, 5;
            analyze moments;

            create temporary table expected_alerts (sensor_id text collate "C", rule text collate "C", measure text, start bigint, stop bigint, ongoing boolean,
                                                    extreme_value float8, asset text, site text, may_lack boolean, reach bigint)""";

    /** A carryover counts as one more breaching reading. {@code reach} is the latest time at which a change could alter the alert. */
    private static final String EXCURSIONS = """
            insert into expected_alerts
            with judged as (
                select m.sensor_id, m.rule, m.measure, time as first, time, array[highest, -time] as highest, array[lowest, time] as lowest,
                       coalesce(highest > high or lowest < low, false) as breaches
                from moments m left join bounds b on (b.sensor_id, b.rule, b.measure) = (m.sensor_id, m.rule, m.measure) and during @> time
                where not silence
                union all
                select sensor_id, rule, measure, carried_start, carried_last, highest, lowest, true from tracks where carried_start is not null
            ), followed as (
                select *, lead(time) over in_time as next, lead(breaches) over in_time as next_breaches
                from judged window in_time as (partition by sensor_id, rule, measure order by time)
            ), ends as (
                select f.*, coalesce(upper(period), time) as period_end, v.max_gap,
                       not coalesce(next_breaches and next < upper(period) and next - time <= coalesce(v.max_gap, next - time), false) as is_last
                from followed f
                     left join periods p on (p.sensor_id, p.rule, p.measure, p.silence) = (f.sensor_id, f.rule, f.measure, false) and period @> time
                     left join pieces v on (v.sensor_id, v.rule, v.measure, v.silence) = (f.sensor_id, f.rule, f.measure, false) and piece @> time
                where breaches
            ), runs as (
                select sensor_id, rule, measure, min(first) as start, max(time) as last, max(highest) as highest, min(lowest) as lowest,
                       min(next) filter (where is_last) as next, min(period_end) filter (where is_last) as period_end, min(max_gap) filter (where is_last) as max_gap
                from (select *, count(*) filter (where is_last) over (partition by sensor_id, rule, measure order by time desc) as run from ends) numbered
                group by 1, 2, 3, run
            )
            select r.sensor_id, r.rule, r.measure, start, case when ongoing or least(next, period_end) - last > max_gap then last else least(next, period_end) end, ongoing,
                   case when coalesce(highest[1] - above.high, '-infinity') >= coalesce(below.low - lowest[1], '-infinity') then highest[1] else lowest[1] end,
                   coalesce(asset, r.sensor_id), site, false, least(next, period_end)
            from (select *, next is null and period_end > to_millis(now()) as ongoing from runs) r
                 join stays s on s.sensor_id = r.sensor_id and s.during @> start
                 left join bounds above on (above.sensor_id, above.rule, above.measure) = (r.sensor_id, r.rule, r.measure) and above.during @> -highest[2]::bigint
                 left join bounds below on (below.sensor_id, below.rule, below.measure) = (r.sensor_id, r.rule, r.measure) and below.during @> lowest[2]::bigint
            where exists (select from covers c where (c.sensor_id, c.rule, c.measure, c.silence) = (r.sensor_id, r.rule, r.measure, false)
                          and valid && int8range(least(start + length, last + 1), last + 1))
               or (r.sensor_id, r.rule, start) in (select sensor_id, rule, carried_start from tracks where raised and not silence)""";

    /** {@code may_lack} is set on an ongoing silence whose check is still to come. */
    private static final String SILENCES = """
            insert into expected_alerts
            with points as (
                select sensor_id, rule, measure, time, greatest(time, kept_since) as start from moments, alert_clock where silence
                union all
                select sensor_id, rule, measure, null, coalesce(case when raised or kept_since <= judged_from then carried_last when carried_last is not null then kept_since end,
                                                                greatest(coalesce(least(placed, named), bound_millis('infinity')), judged_from, kept_since))
                from tracks, alert_clock where silence
            ), gaps as (
                select *, lead(time) over (partition by sensor_id, rule, measure order by time nulls first) as next from points
            ), parts as (
                select sensor_id, rule, measure, judged_from, unsettled, awaits_check, least(next, upper(period)) as stop,
                       greatest(lower(period), case when placed < coalesce(next, to_millis(now()) + 1) and placed - start > %1$d then placed else start end) as start
                from gaps join tracks using (sensor_id, rule, measure) join periods using (sensor_id, rule, measure, silence) where silence
            )
            select p.sensor_id, rule, nullif(measure, ''), start, case when not ongoing then stop end, ongoing, null, asset, site,
                   ongoing and awaits_check,
                   case when unsettled then bound_millis('infinity') else stop end
            from (select *, stop > to_millis(now()) as ongoing, case when stop > to_millis(now()) then present else stop end as lasts_until from parts, alert_clock) p
                 join stays s on s.sensor_id = p.sensor_id and during @> least(stop - 1, to_millis(now()))
            where start < stop and stop >= judged_from and (ongoing or stop - start <= %1$d)
              and exists (select from covers c where (c.sensor_id, c.rule, c.measure, c.silence) = (p.sensor_id, p.rule, p.measure, true)
                          and valid && int8range(least(start + length, lasts_until + 1), lasts_until + 1))""".formatted(AlertRule.Silence.LONGEST);

    /** A stored alert from before the judged time is history, unless it reaches into that time. */
    private static final String COMPARED = """
            insert into compared_alerts
            with stored as (
                select a.*, to_millis(started_at) as start, to_millis(ended_at) as stop,
                       ongoing or to_millis(case when last_at is null then ended_at else started_at end) >= greatest(judged_from, alerts_from) as is_judged
                from alert_rows a cross join alert_clock left join floors using (sensor_id, rule) where raised
            )
            select sensor_id, s.ongoing is not null,
                   case when s.ongoing or e.ongoing or e.ongoing is null then bound_millis('infinity') else greatest(s.stop, e.stop, e.reach) end,
                   case when (s.stop, s.ongoing, s.extreme_value, s.measure, s.asset, s.site) is distinct from (e.stop, e.ongoing, e.extreme_value, e.measure, e.asset, e.site)
                        then format('%s of %s from %s %s', rule, sensor_id, from_millis(start),
                                    case when s.ongoing is null then 'is missing'
                                         when e.ongoing is null then 'is surplus'
                                         else format('has the end %s, extreme %s, ongoing %s and place %s; expected %s, %s, %s and %s',
                                                     from_millis(s.stop), s.extreme_value, s.ongoing::text, concat_ws(' at ', s.asset, s.site),
                                                     from_millis(e.stop), e.extreme_value, e.ongoing::text, concat_ws(' at ', e.asset, e.site)) end) end
            from expected_alerts e full join stored s using (rule, sensor_id, start)
            where (s.is_judged or s.ongoing is not null and e.ongoing is not null or not e.may_lack)
              and start < ? and coalesce(e.stop, s.stop, ?) >= ?""";

    private BatchAlerts() {}

    /**
     * Compares the alerts that overlap a range, apart from those whose readings are not judged any more. It needs a transaction.
     *
     * @return a temporary table with a row for each: its {@code sensor_id}, whether it is {@code stored}, its {@code reach}, which is the latest time at which a change could alter it, and {@code what} is wrong with it, or null
     */
    public static String compare(Connection connection, long from, long to) throws SQLException {
        AlertClock clock = AlertClock.read(connection);
        Sql.update(
                connection,
                "create temporary table alert_clock as select %d::bigint as present, (%d)::bigint as alerts_from, (%d)::bigint as kept_since; analyze alert_clock"
                        .formatted(Sql.atLeastEarliest(clock.present()), clock.readingsFrom(), clock.keptSince()));
        Sql.update(connection, WATCHES);
        Sql.update(connection, EXCURSIONS);
        Sql.update(connection, SILENCES + "; analyze expected_alerts");
        Sql.update(
                connection,
                "create temporary table compared_alerts (sensor_id text collate \"C\", stored boolean, reach bigint, what text)");
        Sql.update(connection, COMPARED, to, to, from);
        Sql.update(
                connection,
                "drop table alert_clock, stays, covers, pieces, periods, bounds, floors, temperature_senders, tracks, moments, expected_alerts");
        return "compared_alerts";
    }
}
