-- The right figures, by Kafka partition and measure, of each expired window that differs, in the form that
-- WindowTables.replace takes: whatever the measure, the columns have the names of the temperature's in window_rows.
-- A window that stays only for a measure that the settings do not name has no readings here.

create temporary table window_repairs as
with repaired as (select sensor_id, start from window_differences where stays and not spared and start < ${before})
select dense_rank() over (order by sensor_id, start) as n, sensor_id, start, measure, (generation << 32) + part as source,
       lowest[1] as min_temperature, from_millis(lowest[2]::bigint) as min_at, highest as max_temperature,
       total as sum_temperature, latest[2] as latest_temperature, from_millis(latest[1]::bigint) as latest_at,
       readings, 0 as reconciled_readings, last[1] as last_offset, last[2] as last_index
from (select sensor_id, start, measure, generation, part, lowest, highest, total, latest, readings, last
      from repaired left join expected_windows using (sensor_id, start)
      union all
      -- A share must reach past the repeats that it leaves out, or one in late_readings would be added to it again.
      select w.sensor_id, start, null, generation, part, null, null, null, null, 0, max(array[kafka_offset, record_index])
      from repaired w join readings r on r.sensor_id = w.sensor_id and ts >= start and ts < start + ${size}
      where ${keeps}
      group by w.sensor_id, start, generation, part) shares;

create index on window_repairs (n);
