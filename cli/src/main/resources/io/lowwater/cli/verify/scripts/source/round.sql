-- One round for one join: joins the staged source rows, and gives each order a verdict. An order is compared whole, or not at all.

create temporary view wanted as
select ctid as place, stream, order_id, id, ts, label, quantity::numeric, amount::numeric, extra
from source_copy
where stream in ('orders', '${stream}') and ${scope};

create temporary table stored as
select order_id, to_millis(order_time) as order_ts, match_status = 'matched' or ${noun}_id is null as has_order, user_id, total_amount, order_extra, ${noun}_id as id,
       to_millis(${noun}_time) as ts, ${label} as label, ${quantity} as quantity, amount, ${noun}_extra as extra,
       replace(match_status, 'waiting', 'no_partner') as match_status
from ${view}
where ${scope};

analyze stored;

create temporary table seen as
select order_id,
       count(*) filter (where side = 'orders') as orders,
       count(*) filter (where side = '${stream}') as partners,
       count(*) filter (where side = 'stored') as stored_rows,
       sum(hash) as signature,
       case
           when not bool_or(ts >= ${from} and ts < ${to} or (other_ts >= ${from} and other_ts < ${to}) is true)
               then 'OUTSIDE_RANGE'
           when min(least(ts, other_ts)) < ${horizon} then 'BEHIND_HORIZON'
       end as left_out
from (select order_id, stream as side, ts, null::bigint as other_ts,
             hashtextextended((stream, id, ts, label, quantity, amount, extra)::text, 0) as hash
      from wanted
      union all
      select order_id, 'stored', coalesce(order_ts, ts), ts, hashtextextended(stored::text, 0)
      from stored) as both_sides
group by order_id;

analyze seen;

create temporary table expected as
with joinable as not materialized (
    select w.*, orders > 0 and partners > 0 as has_both
    from wanted w join seen using (order_id)
    where greatest(1, orders) * greatest(1, partners) <= ${most_pairs}
)
select coalesce(o.order_id, p.order_id) as order_id, o.ts as order_ts, o.label as user_id, o.amount as total_amount,
       p.id, p.ts, p.label, p.quantity, p.amount,
       case
           when o.order_id is not null and p.order_id is not null then 'matched'
           when coalesce(o.has_both, p.has_both) then 'out_of_bounds'
           else 'no_partner'
       end as match_status
from (select order_id, ts, label, amount, has_both from joinable where stream = 'orders') o
full join (select order_id, id, ts, label, quantity, amount, has_both from joinable where stream = '${stream}') p
       on p.order_id = o.order_id and (not ${has_bound} or p.ts - o.ts between ${lower} and ${upper});

analyze expected;

-- A row counts 1 in the source's join and -1 in the stored one, so equal rows cancel out.
create temporary table faults as
select order_id,
       format('%s row %s', case when sum(weight) > 0 then 'missing' else 'surplus' end, jsonb_strip_nulls(jsonb_build_object(
           'order_time', from_millis(order_ts), 'user_id', user_id, 'total_amount', total_amount, '${noun}_id', id,
           '${noun}_time', from_millis(ts), '${label}', label, 'quantity', quantity, 'amount', amount))) as what,
       id
from (select *, 1 as weight from expected
      union all
      select order_id, order_ts, user_id, total_amount, id, ts, label, quantity, amount, match_status, -1 from stored) as both_sides
where order_id in (select order_id from seen where left_out is null)
group by order_id, order_ts, user_id, total_amount, id, ts, label, quantity, amount, match_status
having sum(weight) <> 0;

insert into faults
select order_id, 'the source has more than ${most_pairs} pairs for it, which is too many to compare', ''
from seen
where greatest(1, orders) * greatest(1, partners) > ${most_pairs};

-- The other fields are compared record by record. Records may be equal in everything else, so each source record is set
-- against each stored one that it could be, and a record is at fault only if it agrees with none.
create temporary table candidates as
with records as (
    select row_number() over () as number, *
    from (select 'orders' as stream, order_id, order_id as id, order_ts as ts, user_id as label, null::numeric as quantity,
                 total_amount as amount, order_extra as extra
          from stored where has_order
          union
          select '${stream}', order_id, id, ts, label, quantity, amount, extra from stored where id is not null) as sides
)
select order_id, id, w.place, r.number, fields.*
from wanted w join records r using (stream, order_id, id),
     lateral (select min(format('%s %s has %s = %s in the source, and %s stored',
                                case stream when 'orders' then 'order' else '${noun}' end, id, key,
                                left(value::text, 60), left((r.extra -> key)::text, 60))) filter (where not same) as what,
                     bool_or(same is null) as partly_compared
              from jsonb_each(case when r.extra @> w.extra then '{}' else w.extra end),
                   pg_temp.is_same(value, r.extra -> key) as same) as fields
where (w.ts, w.label, w.quantity, w.amount) is not distinct from (r.ts, r.label, r.quantity, r.amount);

insert into faults
with doubtful as (select * from candidates where order_id in (select order_id from candidates where what is not null))
select order_id, min(what), id from doubtful group by order_id, id, place having bool_and(what is not null)
union
select order_id, min(what), id from doubtful group by order_id, id, number having bool_and(what is not null);

analyze faults;

create temporary table verdicts as
select order_id, seen.signature, what, partly.order_id is not null as partly_compared,
       greatest(stored_rows, expected_rows, orders, partners) as row_count,
       orders * partners as pairs_by_id, coalesce(orders * partners - expected_pairs, 0) as pairs_out_of_bounds,
       case when earlier.signature = seen.signature then since else ${read_at} end as since,
       case
           when left_out is not null then left_out
           when what is null then 'SAME'
           when earlier.signature = seen.signature and since <= ${arrived_before} then 'DIFFERENT'
           else 'UNSETTLED'
       end as verdict
from seen
left join (select order_id, count(*) as expected_rows, count(*) filter (where match_status = 'matched') as expected_pairs
           from expected group by 1) as counted using (order_id)
left join (select order_id, string_agg(what, '; ' order by place) as what
           from (select *, row_number() over (partition by order_id order by id, what) as place from faults) as numbered
           where place <= 2 group by 1) as described using (order_id)
left join (select distinct order_id from candidates where partly_compared) as partly using (order_id)
left join (select * from suspects where relation = '${view}') as earlier using (order_id);

drop view wanted;
drop table stored, seen, expected, faults, candidates;

delete from suspects where relation = '${view}';
insert into suspects select '${view}', order_id, signature, since from verdicts where verdict = 'UNSETTLED';
insert into differences select '${view}', order_id, what from verdicts where verdict = 'DIFFERENT';
analyze suspects;
