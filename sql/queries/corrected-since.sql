-- Windows that the reconciler has corrected in the last hour: whoever copied them before then has old figures.
select sensor_id, window_start, min_temperature, readings, reconciled_readings, updated_at
from sensor_windows
where status = 'reconciled' and updated_at >= now() - interval '1 hour'
order by updated_at desc;
