-- How the kept values differ from the staged ones, by sensor and second. Withdrawn values are kept too, and so are compared.

create temporary table compared_values as
select sensor_id, floor(ts / 1000.0)::bigint * 1000 as second, false as spared,
       coalesce(sum(expected) filter (where not pending), 0)::bigint as expected,
       coalesce(sum(stored) filter (where not pending), 0)::bigint as stored,
       coalesce(sum(expected) filter (where pending), 0)::bigint as pending,
       coalesce(sum(expected - stored - pending_only) filter (where expected - stored > pending_only), 0)::bigint as missing,
       coalesce(sum(stored - expected) filter (where stored > expected), 0)::bigint as surplus
from (select sensor_id, ts, sum(stored) as stored, bool_or(pending) as pending,
             case when ${drops} then max(expected) else sum(expected) end as expected,
             case when ${drops} then bool_and(pending or expected = 0)::int else count(*) filter (where pending) end as pending_only
      from (select sensor_id, measure, ts, value, 1 as expected, 0 as stored, pending
            from readings where not from_late_topic
            union all
            select sensor_id, measure, to_millis(ts), value, 0, 1, false
            from kept_values where measure in (select name from named_measures)) either
      where ts >= ${from} and ts < ${to}
      group by sensor_id, measure, ts, value) each_value
group by 1, 2;
