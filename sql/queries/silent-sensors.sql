-- Each sensor's latest reading, for those that have sent nothing for ten minutes.
select sensor_id, ts, temperature, silent_for
from sensor_latest
where silent_for > interval '10 minutes'
order by silent_for desc;
