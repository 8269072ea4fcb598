-- Windows that have changed in the last hour, by whatever cause: whoever copied them before then has old figures, or none.
-- It takes no account of status, since a reading within the allowed lateness corrects a window that stays "closed".
-- A window that a withdrawal has emptied has no row. Only the topic in sensors.result-topic tells of that too.
select sensor_id, measure, window_start, min_value, max_value, readings, status, updated_at
from measure_windows
where updated_at >= now() - interval '1 hour'
order by updated_at desc;
