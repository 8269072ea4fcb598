-- The windows of the staged readings, and how the stored ones differ. Arrays compare element by element, so the least
-- [value, time] is the minimum at its earliest time.

create temporary table expected_windows as
with stretches as (
    select sensor_id,
           floor((ts - ${offset} - ${size})::float8 / ${slide})::bigint + 1 as first_window,
           floor((ts - ${offset})::float8 / ${slide})::bigint as last_window,
           generation, part,
           min(array[value, ts]) as lowest, max(value) as highest, sum(value) as total, count(*) as readings,
           max(array[ts, value]) as latest, max(array[kafka_offset, record_index]) as last, bool_or(pending) as pending
    from readings
    group by 1, 2, 3, 4, 5
)
select sensor_id, n * ${slide} + ${offset} as start, generation, part,
       min(lowest) as lowest, max(highest) as highest, sum(total) as total, sum(readings)::bigint as readings,
       max(latest) as latest, max(last) as last, bool_or(pending) as pending
from stretches, generate_series(first_window, last_window) as n
where n * ${slide} + ${offset} >= ${from} and n * ${slide} + ${offset} < ${to}
group by 1, 2, 3, 4;

analyze expected_windows;

create temporary table compared_windows as
with expected as (
    select sensor_id, from_millis(start) as window_start, from_millis(start + ${size}) as window_end,
           (min(lowest))[1] as min_temperature, from_millis((min(lowest))[2]::bigint) as min_at,
           max(highest) as max_temperature, sum(total) / sum(readings) as avg_temperature,
           sum(readings)::bigint as readings, (max(latest))[2] as latest_temperature,
           from_millis((max(latest))[1]::bigint) as latest_at, bool_or(pending) as pending
    from expected_windows
    group by sensor_id, start
), stored as (
    select * from sensor_windows where window_start >= from_millis(${from}) and window_start < from_millis(${to})
)
select sensor_id, window_start, s.updated_at, e.readings is not null as expected, coalesce(e.pending, false) as pending,
       case
           when e.pending then null
           when s.readings is null then 'is missing'
           when e.readings is null then 'is surplus'
           when (s.window_end, s.min_temperature, s.min_at, s.max_temperature, s.readings, s.latest_temperature, s.latest_at)
                is distinct from
                (e.window_end, e.min_temperature, e.min_at, e.max_temperature, e.readings, e.latest_temperature, e.latest_at)
             or not abs(s.avg_temperature - e.avg_temperature)
                    <= 1e-9 * greatest(abs(e.min_temperature), abs(e.max_temperature))
               then format('has min %s at %s, max %s, mean %s of %s; expected min %s at %s, max %s, mean %s of %s',
                           s.min_temperature, s.min_at::time, s.max_temperature, s.avg_temperature::real, s.readings,
                           e.min_temperature, e.min_at::time, e.max_temperature, e.avg_temperature::real, e.readings)
       end as fault
from expected e full join stored s using (sensor_id, window_start);

create temporary table window_differences as
select sensor_id, window_start, to_millis(window_start) as start, updated_at, expected,
       format('%s from %s %s', sensor_id, to_char(window_start, 'YYYY-MM-DD"T"HH24:MI:SS.FF3"Z"'), fault) as what
from compared_windows
where fault is not null;

create temporary table late_reading_differences as
select l.*, format('%s at %s, %s, is not in the topic', l.sensor_id, l.ts, l.temperature) as what
from late_readings l
where l.ts >= from_millis(${from}) and l.ts < from_millis(${to})
  and not exists (select from readings r
                  where (r.generation, r.part, r.kafka_offset, r.record_index, r.sensor_id, r.ts, r.value)
                      = (l.generation, l.kafka_partition, l.kafka_offset, l.record_index, l.sensor_id, to_millis(l.ts),
                         l.temperature));
