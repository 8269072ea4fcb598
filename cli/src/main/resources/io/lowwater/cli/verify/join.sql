-- One full outer join of the winning records, and how the stored one differs. An order is compared whole, or not at all.

create temporary view ${name}_all (order_id, o_id, o_time, o_label, o_quantity, o_amount, o_extra, o_typed,
                                   p_id, p_time, p_label, p_quantity, p_amount, p_extra, p_typed, match_status) as
select order_id, ${left_columns}, ${right_columns}, replace(match_status, 'waiting', 'no_partner')
from ${outer_rows};

create temporary table ${name}_sides as
select order_id,
       bool_or(stream = '${left}' and ts is not null) and bool_or(stream <> '${left}' and ts is not null) as has_both,
       greatest(1, count(*) filter (where stream = '${left}')) * greatest(1, count(*) filter (where stream <> '${left}'))
           > ${most_pairs} as crowded
from winners
where stream in ('${left}', '${right}')
group by order_id;

analyze ${name}_sides;

create temporary table ${name}_orders as
with seen as (
    select order_id, ts, pending from order_records where stream in ('${left}', '${right}')
    union all
    select order_id, to_millis(moment), false
    from ${name}_all, lateral (values (o_time), (p_time)) as t (moment)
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
), o as (select * from live where stream = '${left}'),
   p as (select * from live where stream = '${right}')
select coalesce(o.order_id, p.order_id) as order_id,
       nullif(o.id, '') as o_id, from_millis(o.ts) as o_time, o.label as o_label, o.quantity as o_quantity, o.amount as o_amount,
       o.extra as o_extra, o.typed as o_typed,
       p.id as p_id, from_millis(p.ts) as p_time, p.label as p_label, p.quantity as p_quantity, p.amount as p_amount,
       p.extra as p_extra, p.typed as p_typed,
       case
           when o.ts is not null and p.ts is not null then 'matched'
           when coalesce(o.has_both, p.has_both) then 'out_of_bounds'
           else 'no_partner'
       end as match_status
from o full join p on p.order_id = o.order_id and p.ts - o.ts between ${lower} and ${upper};

create temporary table ${name}_stored as
select * from ${name}_all where order_id in (select order_id from ${name}_orders where not pending);

-- A view would keep `init` from changing the relations under it.
drop view ${name}_all;

create temporary table ${name}_differences as
with different as (
    select 'missing' as fault, * from (table ${name}_expected except all table ${name}_stored) as missing
    union all
    select 'surplus', * from (table ${name}_stored except all table ${name}_expected) as surplus
)
select order_id,
       format('${key_noun} %s: %s', case when order_id >= ' ' then order_id else 'null' end,
              string_agg(format('%s row %s', fault, jsonb_strip_nulls(jsonb_build_object(${left_described}, ${right_described}))),
                         '; ' order by p_id, o_time, fault)
              filter (where place <= 2)) as what
from (select *, row_number() over (partition by order_id order by p_id, o_time, fault) as place from different) d
group by order_id;
