-- One full outer join of the winning records, and how the stored one differs. An order is compared whole, or not at all.

create temporary table ${name}_sides as
select order_id,
       bool_or(stream = 'ORDERS' and ts is not null) and bool_or(stream <> 'ORDERS' and ts is not null) as has_both,
       greatest(1, count(*) filter (where stream = 'ORDERS')) * greatest(1, count(*) filter (where stream <> 'ORDERS'))
           > ${most_pairs} as crowded
from winners
where stream in ('ORDERS', '${stream}')
group by order_id;

analyze ${name}_sides;

create temporary table ${name}_orders as
with seen as (
    select order_id, ts, pending from order_records where stream in ('ORDERS', '${stream}')
    union all
    select order_id, to_millis(moment), false
    from dwd_${name}_outer, lateral (values (order_time), (${noun}_time)) as t (moment)
    where moment is not null
    union all
    -- Kafka may have removed a stored withdrawal, which has no time, or the row that a partial update was merged into.
    select order_id, ${whole_from} - 1, false from (${withdrawals}) as withdrawn where ${removed}
)
select order_id, bool_or(pending) as pending
from seen
where not exists (select from ${name}_sides s where s.order_id = seen.order_id and crowded)
group by order_id
having bool_or(ts >= ${from} and ts < ${to}) and min(ts) >= ${whole_from};

analyze ${name}_orders;

create temporary table ${name}_expected as
with live as (
    select w.*, has_both
    from winners w join ${name}_sides using (order_id) join ${name}_orders compared using (order_id)
    where ts is not null and not compared.pending
), o as (select * from live where stream = 'ORDERS'),
   p as (select * from live where stream = '${stream}')
select coalesce(o.order_id, p.order_id) as order_id, from_millis(o.ts) as order_time, o.label as user_id,
       o.amount as total_amount, o.extra as order_extra, p.id, from_millis(p.ts) as partner_time, p.label, p.quantity,
       p.amount, p.extra,
       case
           when o.ts is not null and p.ts is not null then 'matched'
           when coalesce(o.has_both, p.has_both) then 'out_of_bounds'
           else 'no_partner'
       end as match_status
from o full join p on p.order_id = o.order_id and p.ts - o.ts between ${lower} and ${upper};

create temporary table ${name}_stored as
select order_id, order_time, user_id, total_amount, order_extra, ${noun}_id, ${noun}_time, ${label}, ${quantity} as quantity,
       amount, ${noun}_extra, replace(match_status, 'waiting', 'no_partner')
from dwd_${name}_outer
where order_id in (select order_id from ${name}_orders where not pending);

create temporary table ${name}_differences as
with different as (
    select 'missing' as fault, * from (table ${name}_expected except all table ${name}_stored) as missing
    union all
    select 'surplus', * from (table ${name}_stored except all table ${name}_expected) as surplus
)
select order_id,
       format('order %s: %s', order_id,
              string_agg(format('%s row %s', fault, jsonb_strip_nulls(jsonb_build_object(
                  'order_time', order_time, 'user_id', user_id, 'total_amount', total_amount, 'order_extra', order_extra,
                  '${noun}_id', id, '${noun}_time', partner_time, '${label}', label, 'quantity', quantity,
                  'amount', amount, '${noun}_extra', extra))), '; ' order by id, order_time, fault)
              filter (where place <= 2)) as what
from (select *, row_number() over (partition by order_id order by id, order_time, fault) as place from different) d
group by order_id;
