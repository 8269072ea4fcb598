-- Keeps the repair away from the kept values of every second that overlaps lost_readings. Replacing them would also recount
-- the windows that are spared.
create temporary table overlapping_seconds as
select sensor_id, second, removed
from compared_values v,
     lateral (select bool_or(removed) as removed from lost_readings l
              where l.sensor_id = v.sensor_id and l.start > v.second - ${size} and l.start < v.second + 1000 and l.stop > v.second) lost
where removed is not null and sensor_id in (select sensor_id from lost_readings);

update compared_values set spared = true where (sensor_id, second) in (select sensor_id, second from overlapping_seconds);
update compared_values set expected = 0, stored = 0, missing = 0, surplus = 0
where (sensor_id, second) in (select sensor_id, second from overlapping_seconds where removed);
