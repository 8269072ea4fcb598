-- Each sensor's minimum by hour, and by day where the hour is null. Exact if no window crosses an hour's boundary.
select sensor_id, date_trunc('day', window_start) as day, date_trunc('hour', window_start) as hour,
       min(min_temperature) as min_temperature
from sensor_windows
group by sensor_id, 2, rollup (3)
order by sensor_id, day, hour nulls first;
