-- Each sensor's minimum by hour and by day. It needs sensors.rollups: [hour, day].
select sensor_id, period, period_start, min_value, min_at
from sensor_rollups
where measure = 'temperature' and period in ('hour', 'day')
order by sensor_id, period_start, period;
