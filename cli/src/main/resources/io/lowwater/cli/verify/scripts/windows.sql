-- The windows of the staged readings, and how the stored ones differ. Arrays compare element by element, so the least
-- [value, time] is the minimum at its earliest time.

-- Of equal values, one that is pending stands for all, so that their windows count as pending.
create temporary view counted_readings as
select * from (select ${distinct} * from readings ${pending_first}) r
where not (${withdraws} and exists (select from withdrawals w
                                    where w.sensor_id = r.sensor_id and coalesce(w.measure, r.measure) = r.measure
                                      and r.ts >= to_millis(w.from_time) and r.ts < to_millis(w.to_time)
                                      and w.undone_at is null));

create temporary table expected_windows as
with stretches as (
    select sensor_id, measure,
           floor((ts - ${offset} - ${size})::float8 / ${slide})::bigint + 1 as first_window,
           floor((ts - ${offset})::float8 / ${slide})::bigint as last_window,
           generation, part,
           min(array[value, ts]) as lowest, max(value) as highest, sum(value) as total, count(*) as readings,
           max(array[ts, value]) as latest, max(array[kafka_offset, record_index]) as last, bool_or(pending) as pending
    from counted_readings
    group by 1, 2, 3, 4, 5, 6
)
select sensor_id, measure, n * ${slide} + ${offset} as start, generation, part,
       min(lowest) as lowest, max(highest) as highest, sum(total) as total, sum(readings)::bigint as readings,
       max(latest) as latest, max(last) as last, bool_or(pending) as pending
from stretches, generate_series(first_window, last_window) as n
where n * ${slide} + ${offset} >= ${from} and n * ${slide} + ${offset} < ${to}
group by 1, 2, 3, 4, 5;

analyze expected_windows;

-- A window's measures are stored and repaired together, so all are pending if one is.
create temporary table compared_windows as
with expected as (
    select sensor_id, measure, from_millis(start) as window_start, from_millis(start + ${size}) as window_end,
           (min(lowest))[1] as min_value, from_millis((min(lowest))[2]::bigint) as min_at,
           max(highest) as max_value, sum(total) / sum(readings) as avg_value,
           sum(readings)::bigint as readings, (max(latest))[2] as latest_value,
           from_millis((max(latest))[1]::bigint) as latest_at, bool_or(pending) as pending
    from expected_windows
    group by sensor_id, measure, start
), stored as (
    select * from measure_windows where window_start >= from_millis(${from}) and window_start < from_millis(${to})
)
select sensor_id, measure, window_start, s.updated_at, e.readings is not null as expected,
       s.readings as stored_readings, coalesce(e.readings, 0) as expected_readings, s.min_at, s.latest_at,
       measure in (select name from named_measures) as named,
       bool_or(coalesce(e.pending, false)) over (partition by sensor_id, window_start) as pending,
       case
           when s.readings is null then 'is missing'
           when e.readings is null then 'is surplus'
           when (s.window_end, s.min_value, s.min_at, s.max_value, s.readings, s.latest_value, s.latest_at)
                is distinct from
                (e.window_end, e.min_value, e.min_at, e.max_value, e.readings, e.latest_value, e.latest_at)
             or not abs(s.avg_value - e.avg_value) <= 1e-9 * greatest(abs(e.min_value), abs(e.max_value))
               then format('has min %s at %s, max %s, mean %s of %s; expected min %s at %s, max %s, mean %s of %s',
                           s.min_value, s.min_at::time, s.max_value, s.avg_value::real, s.readings,
                           e.min_value, e.min_at::time, e.max_value, e.avg_value::real, e.readings)
       end as fault
from expected e full join stored s using (sensor_id, measure, window_start);

-- A window is to stay if it is expected, or holds a measure that the settings do not name.
create temporary table window_differences as
select sensor_id, window_start, to_millis(window_start) as start, max(updated_at) as updated_at,
       bool_or(expected or not named) as stays, false as spared,
       format('%s from %s %s', sensor_id, to_char(window_start, 'YYYY-MM-DD"T"HH24:MI:SS.FF3"Z"'),
              string_agg(case when ${declared} then measure || ' ' else '' end || fault, '; ' order by measure)
                  filter (where named)) as what
from compared_windows
where not pending
group by sensor_id, window_start
having bool_or(named and fault is not null);

create index on window_differences (sensor_id, start);

create temporary table late_reading_differences as
select l.sensor_id, l.ts, l.generation, l.kafka_partition, l.kafka_offset, l.record_index,
       array_agg(v.measure) as measures, false as spared,
       format('%s at %s has %s, which these settings do not read in the topic', l.sensor_id, l.ts,
              min(v.measure || ' ' || v.value)) as what
from late_readings l,
     lateral (select 'temperature', l.temperature where l.temperature is not null
              union all
              select key, value::float8 from jsonb_each_text(l.other_measures)) as v (measure, value)
where l.ts >= from_millis(${from}) and l.ts < from_millis(${to})
  and v.measure in (select name from named_measures)
  and not exists (select from readings r
                  where (r.generation, r.part, r.kafka_offset, r.record_index, r.sensor_id, r.measure, r.ts, r.value)
                      = (l.generation, l.kafka_partition, l.kafka_offset, l.record_index, l.sensor_id, v.measure,
                         to_millis(l.ts), v.value))
group by 1, 2, 3, 4, 5, 6;
