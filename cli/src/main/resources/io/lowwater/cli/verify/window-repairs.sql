-- The right figures, by Kafka partition and measure, of each expired window that differs, in the form that
-- WindowTables.replace takes. A window that stays only for a measure that the settings do not name has no readings here.

create temporary table window_repairs as
select dense_rank() over (order by sensor_id, start) as n, sensor_id, start, measure, (generation << 32) + part as source,
       lowest[1] as min_temperature, from_millis(lowest[2]::bigint) as min_at, highest as max_temperature,
       total as sum_temperature, latest[2] as latest_temperature, from_millis(latest[1]::bigint) as latest_at,
       readings, 0 as reconciled_readings, last[1] as last_offset, last[2] as last_index
from window_differences left join expected_windows using (sensor_id, start)
where stays and start < ${before};

create index on window_repairs (n);
