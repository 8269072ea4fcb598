-- The stretches whose kept values are to be replaced, in batches of about 20,000 values. Within an hour, a sensor's stretch
-- runs from its first second that differs to its last, so that its values are stored together.

create temporary table kept_repairs as
with hours as (
    select sensor_id, min(second) as first, max(second) as last
    from compared_values where missing + surplus > 0
    group by sensor_id, floor(second / 3600000.0)
), seconds as (
    select sensor_id, first, second,
           sum(expected + stored + pending) over (order by sensor_id, second)::bigint / 20000 as batch
    from hours join compared_values using (sensor_id)
    where floor(second / 3600000.0) = floor(first / 3600000.0) and second between first and last
)
select batch, sensor_id, greatest(min(second), ${from}) as start, least(max(second) + 1000, ${to}) as stop
from seconds
group by batch, sensor_id, first;

create index on kept_repairs (batch);
create index on readings (sensor_id, ts);
analyze kept_repairs;
