-- Spells below 18 degrees that lasted a minute or more, as an alert rule defines them, for a threshold that has no rule.
-- A window breaches if even its maximum is below the threshold. A spell ends at a window that does not, or at a gap of
-- more than ten minutes. Shorter gaps do not end it, since a sensor may report less often than a window is long.
with windows as (
    select *, max_temperature < 18 as breaches from sensor_windows
), marked as (
    select *, coalesce(not lag(breaches) over in_time or window_start - lag(window_end) over in_time > interval '10 minutes', true) as begins
    from windows
    window in_time as (partition by sensor_id order by window_start)
), numbered as (
    select *, count(*) filter (where begins) over (partition by sensor_id order by window_start) as spell
    from marked
    where breaches
)
select sensor_id, min(window_start) as began, max(window_end) as ended, min(min_temperature) as lowest
from numbered
group by sensor_id, spell
having max(window_end) - min(window_start) >= interval '1 minute'
order by sensor_id, began;
