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

-- A difference names ids and columns, and never a value, since values may be personal data.
create temporary table ${name}_differences as
with different as (
    select true as is_missing, * from (table ${name}_expected except all table ${name}_stored) as missing
    union all
    select false, * from (table ${name}_stored except all table ${name}_expected) as surplus
), described as (
    select order_id, o_id, p_id, is_missing, (${left_described}) || (${right_described}) || jsonb_build_object('match_status', match_status) as cells
    from different
), by_ids as (
    select order_id, o_id, p_id, row_number() over (partition by order_id order by p_id, o_id) as place,
           (array_agg(cells) filter (where is_missing))[1] as expected, (array_agg(cells) filter (where not is_missing))[1] as stored
    from described
    group by order_id, o_id, p_id
)
select order_id,
       format('${key_noun} %s: %s', case when order_id >= ' ' then order_id else 'null' end,
              string_agg(concat(case when stored is null then 'missing' when expected is null then 'surplus' else 'wrong' end, ' row',
                                ' of ' || nullif(concat_ws(' and ', '${left_id} ' || o_id, '${right_id} ' || p_id), ''),
                                ', in ' || (select string_agg(key, ', ' order by key)
                                            from jsonb_each(stored) s full join jsonb_each(expected) e using (key)
                                            where stored is not null and expected is not null and s.value is distinct from e.value)),
                         '; ' order by place)) as what
from by_ids
where place <= 2
group by order_id;

create index on ${name}_differences (order_id);

-- The stored records that today's settings identify by another key, each with that key. A row's key changes when it becomes a salted hash.
create temporary table ${name}_rekeyed as
select distinct stream, order_id, w.id, w.key, s.ts, s.label, s.quantity, s.amount, s.extra, s.typed, s.kafka_timestamp, generation, part,
       kafka_offset, record_index
from (select '${left}' as stream, * from (${left_records}) l union all select '${right}', * from (${right_records}) r) s
join winners w using (stream, order_id, generation, part, kafka_offset, record_index)
where ${fills} and w.ts is not null and w.key <> s.key;

-- The orders that a fill writes although no difference was found. Kafka has only a partial update of a row of the "partial" ones.
create temporary table ${name}_uncompared as
select order_id from ${name}_sides where not crowded and ${fills}
except (select order_id from ${name}_orders where not pending except select order_id from ${name}_rekeyed);

create temporary table ${name}_partial as table ${name}_uncompared intersect (select * from (${partly_known}) p where ${fills});
delete from ${name}_uncompared where order_id in (table ${name}_partial);
create index on ${name}_uncompared (order_id);
create index on ${name}_partial (order_id);
