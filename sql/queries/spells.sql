-- Spells below 18 degrees: runs of a sensor's windows whose minimum was under the threshold, with no gap between them.
with cold as (
    select *, coalesce(window_start > lag(window_end) over (partition by sensor_id order by window_start), true) as begins
    from sensor_windows
    where min_temperature < 18
), numbered as (
    select *, count(*) filter (where begins) over (partition by sensor_id order by window_start) as spell
    from cold
)
select sensor_id, min(window_start) as began, max(window_end) as ended, min(min_temperature) as lowest
from numbered
group by sensor_id, spell
order by sensor_id, began;
