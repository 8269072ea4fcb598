-- For each sensor, the span of its kept values that differ.
create temporary table kept_differences as
select bool_or(spared) as spared,
       format('%s from %s to %s: %s missing, %s surplus', sensor_id,
              to_char(from_millis(min(second)), 'YYYY-MM-DD"T"HH24:MI:SS"Z"'),
              to_char(from_millis(max(second) + 1000), 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), sum(missing), sum(surplus)) as what
from compared_values
where missing + surplus > 0
group by sensor_id;
