-- The stretches whose kept values are to be replaced, in batches of about 20,000 values. Within an hour, a sensor's stretch
-- runs from its first second that differs to its last, so that its values are stored together. A spared second ends it.
create temporary table kept_repairs as
with runs as (
    select *, floor(second / 3600000.0) as hour, count(*) filter (where spared) over (partition by sensor_id order by second) as run
    from compared_values
), stretches as (
    select sensor_id, hour, run, min(second) as first, max(second) as last
    from runs where missing + surplus > 0 and not spared
    group by sensor_id, hour, run
), seconds as (
    select sensor_id, first, second,
           sum(expected + stored + pending) over (order by sensor_id, second)::bigint / 20000 as batch
    from stretches join runs using (sensor_id, hour, run)
    where second between first and last
)
select batch, sensor_id, greatest(min(second), ${from}) as start, least(max(second) + 1000, ${to}) as stop
from seconds
group by batch, sensor_id, first;

create index on kept_repairs (batch);
create index if not exists readings_by_time on readings (sensor_id, ts);
analyze kept_repairs;
