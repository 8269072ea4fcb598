-- Adds to lost_readings the times at which more values are kept than the replay has. Another number in a value's place is no loss.
insert into lost_readings
select 'kept value', sensor_id, measure, ts, ts + 1,
       greatest(1, count(*) filter (where is_stored) - count(*) filter (where not is_stored))
from (select sensor_id, measure, ts, value, false as is_stored from readings where not from_late_topic
      union all
      select sensor_id, measure, to_millis(ts), value, true from kept_values) either
join doubted_measures using (measure)
where ts <= through
  and (sensor_id, floor(ts / 1000.0)::bigint * 1000) in (select sensor_id, second from compared_values where surplus > 0)
group by sensor_id, measure, ts
having count(*) filter (where is_stored) > count(*) filter (where not is_stored)
    or count(distinct value) filter (where is_stored) > count(distinct value) filter (where not is_stored);
