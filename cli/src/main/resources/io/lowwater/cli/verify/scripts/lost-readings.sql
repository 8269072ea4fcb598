-- The stored windows and late readings that hold readings which the replay lacks, among those that other settings may have
-- stored. Up to uncertain_through, Kafka may also have removed the readings.
create temporary table doubted_measures as
select name as measure,
       greatest(${uncertain_through}, (select max(newest_time) from earlier_settings where subject = '${measure_prefix}' || name)) as through
from named_measures;

do $$
begin
    if exists (select from window_differences) then
        create index readings_by_time on readings (sensor_id, ts);
    end if;
end $$;

-- A window has lost readings if it has more than the replay, or if the replay has none at one of the two times that it
-- remembers. Repeats count here, since leaving one out loses no value.
insert into lost_readings
select 'window', sensor_id, measure, start, start + ${size}, 1
from (select *, to_millis(window_start) as start from compared_windows
      where fault is not null and not pending and stored_readings is not null
        and not exists (select from (${inserted_by_hand}) h
                        where (h.sensor_id, h.window_start) = (compared_windows.sensor_id, compared_windows.window_start))) w
join doubted_measures using (measure),
lateral (select count(*) as readings, bool_or(ts = to_millis(w.min_at)) and bool_or(ts = to_millis(w.latest_at)) as has_times
         from readings r
         where r.sensor_id = w.sensor_id and r.measure = w.measure and ts >= start and ts < start + ${size}) replayed
where start <= through
  and (stored_readings > case when start <= ${uncertain_through} then expected_readings else replayed.readings end
       or not has_times);

insert into lost_readings
select 'late reading', sensor_id, measure, to_millis(ts), to_millis(ts) + 1, 1
from late_reading_differences, unnest(measures) as m (measure) join doubted_measures using (measure)
where to_millis(ts) <= through;
