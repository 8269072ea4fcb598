-- Keeps the repair away from every window and late reading that overlaps lost_readings. Kafka is taken to have removed those
-- readings if they are no later than the last removed message can have come, or if they lie in the future.
update lost_readings set removed = start <= ${uncertain_through} and (start <= ${removed_by} or start > ${now});
delete from lost_readings where not removed and not ${spares};
create index on lost_readings (sensor_id, start);

-- After a change of the id or the time, the replay has the spared readings in other windows. Storing them there would count them twice.
insert into lost_readings
select 'moved', sensor_id, measure, start, start + ${size}, 1, false
from (select *, to_millis(window_start) as start from compared_windows where fault is not null and not pending) w
where measure in (select measure from lost_readings where not removed)
  and exists (select from readings r
              where r.sensor_id = w.sensor_id and r.measure = w.measure and ts >= start and ts < start + ${size} and ${may_have_moved})
  and not exists (select from lost_readings l where (l.kind, l.sensor_id, l.measure, l.start) = ('window', w.sensor_id, w.measure, w.start));

analyze lost_readings;

create temporary table overlapping_windows as
select sensor_id, window_start, removed
from window_differences w,
     lateral (select bool_or(removed) as removed from lost_readings l
              where l.sensor_id = w.sensor_id and l.start > w.start - ${size} and l.start < w.start + ${size} and l.stop > w.start) lost
where removed is not null;

delete from compared_windows where (sensor_id, window_start) in (select sensor_id, window_start from overlapping_windows where removed);
delete from window_differences where (sensor_id, window_start) in (select sensor_id, window_start from overlapping_windows where removed);
update window_differences set spared = true where (sensor_id, window_start) in (select sensor_id, window_start from overlapping_windows);

delete from late_reading_differences
where (sensor_id, to_millis(ts)) in (select sensor_id, start from lost_readings where kind = 'late reading' and removed);
update late_reading_differences set spared = true
where (sensor_id, to_millis(ts)) in (select sensor_id, start from lost_readings where kind = 'late reading');

create temporary table reading_losses as
select kind, format('%s, %s: %s %s%s from %s to %s', sensor_id, measure, sum(readings), kind, case when sum(readings) > 1 then 's' end,
                    to_char(from_millis(min(start)), 'YYYY-MM-DD"T"HH24:MI:SS.FF3"Z"'),
                    to_char(from_millis(max(stop)), 'YYYY-MM-DD"T"HH24:MI:SS.FF3"Z"')) as what
from lost_readings
where not removed
group by kind, sensor_id, measure;
