-- Which of one join's stored records a repair spares, and what it gives the orders that it rewrites.

-- The stored records of the orders that a repair would rewrite, or that are still changing.
create temporary table ${name}_records as
with candidates as (
    select order_id, bool_or(differs) as differs, bool_or(pending) as pending, bool_or(differs or is_filled) as is_rewritten
    from (select order_id, true as differs, false as pending, false as is_filled from ${name}_differences
          union all
          select order_id, false, true, false from ${name}_orders where pending
          union all
          select order_id, false, false, true from ${name}_uncompared) reasons
    group by order_id
)
select distinct on (stream, order_id, id, key) s.*, differs, pending, is_rewritten, ${is_earlier} as is_earlier
from (select '${left}' as stream, * from (${left_records}) l union all select '${right}', * from (${right_records}) r) s
join candidates using (order_id)
join ${name}_fields f using (stream)
where ${has_earlier}
order by stream, order_id, id, key;

analyze ${name}_records;

-- A record's successor is the winner with its identity. A plain record's key is its time, which other settings may read
-- differently, so the winner from the same message counts too. A successor from a later message replaces it in any case.
create temporary table ${name}_spared as
with with_successor as (
    select s.*, coalesce(same_key.key, same_message.key) as next_key
    from ${name}_records s
    left join winners same_key
        on (same_key.stream, same_key.order_id, same_key.id, same_key.key) = (s.stream, s.order_id, s.id, s.key)
    left join winners same_message
        on (same_message.stream, same_message.order_id, same_message.id, same_message.part, same_message.kafka_offset, same_message.record_index)
               = (s.stream, s.order_id, s.id, s.part, s.kafka_offset, s.record_index)
           and same_message.ts is not null
    where ${spares} and is_earlier and is_rewritten
), judged as (
    select s.*, w.ts is not null and is_same as has_successor, is_same,
           not is_same and (w.kafka_timestamp, w.part, w.kafka_offset, w.record_index)
                               > (s.kafka_timestamp, s.part, s.kafka_offset, s.record_index) as is_replaced,
           array(select name
                 from (values (f.label, s.label is not null and w.label is null),
                              (f.quantity, s.quantity is not null and w.quantity is null),
                              (f.amount, s.amount is not null and w.amount is null)) as standard (name, is_blanked)
                 where is_blanked and name is not null
                 union all
                 select c.key from jsonb_each(s.typed) c where c.value <> 'null' and coalesce(w.typed -> c.key, 'null') = 'null'
                 union all
                 select c.key from jsonb_each(case when jsonb_typeof(s.extra) = 'object' then s.extra end) c
                 where c.value <> 'null' and lower(c.key) <> all (f.may_leave)
                   and (w.extra -> c.key is null or (jsonb_typeof(c.value) in ('object', 'array') and not w.extra -> c.key @> c.value))
           ) as blanked
    from with_successor s
    join ${name}_fields f using (stream)
    left join winners w on (w.stream, w.order_id, w.id, w.key) = (s.stream, s.order_id, s.id, s.next_key),
    lateral (select (w.generation, w.part, w.kafka_offset, w.record_index)
                        is not distinct from (s.generation, s.part, s.kafka_offset, s.record_index)) as position (is_same)
)
select *, format('${key_noun} %s, record %s of %s: %s', case when order_id >= ' ' then order_id else 'null' end,
                 coalesce(nullif(id, ''), order_id), regexp_replace(stream, '.*/', ''),
                 case when has_successor then array_to_string(blanked, ', ') else 'the whole record' end) as what
from judged
-- In an order that has no difference, a fill replaces a record only with one that was decoded from the same offset.
where (is_same or (differs and is_replaced is not true)) and (not has_successor or blanked <> '{}');

create index on ${name}_spared (order_id);
analyze ${name}_spared;

delete from ${name}_rekeyed r using ${name}_spared s
where (r.stream, r.generation, r.part, r.kafka_offset, r.record_index) = (s.stream, s.generation, s.part, s.kafka_offset, s.record_index);
create index on ${name}_rekeyed (order_id);

-- The winners that a spared record stands in for. Storing one of them under other ids would count the record twice.
create temporary table ${name}_displaced as
select stream, order_id, id, key from winners join ${name}_spared using (stream, order_id, id, key)
union
select stream, w.order_id, w.id, w.key
from winners w join ${name}_spared using (stream, generation, part, kafka_offset, record_index)
where w.ts is not null;

create index on ${name}_displaced (order_id);
analyze ${name}_displaced;

-- The winning records, with each spared record in the place of its winner.
create temporary view ${name}_repaired as
select stream, order_id, id, key, ts, label, quantity, amount, extra, typed, kafka_timestamp, generation, part, kafka_offset, record_index
from winners w
where stream in ('${left}', '${right}')
  and not exists (select from ${name}_displaced d where (d.stream, d.order_id, d.id, d.key) = (w.stream, w.order_id, w.id, w.key))
union all
select stream, order_id, id, key, ts, label, quantity, amount, extra, typed, kafka_timestamp, generation, part, kafka_offset, record_index
from ${name}_spared;

create temporary table ${name}_spared_orders as
select order_id from ${name}_spared union select order_id from ${name}_displaced;

analyze ${name}_spared_orders;

-- An order with a spared record is rewritten only if another of its records differs.
create temporary table ${name}_repairs as
with stored as (
    select stream, order_id, id, key, ts, label, quantity, amount, extra, typed
    from ${name}_records join ${name}_spared_orders using (order_id)
), repaired as (
    select stream, order_id, id, key, ts, label, quantity, amount, extra, typed
    from ${name}_repaired join ${name}_spared_orders using (order_id)
    where ts is not null
)
select order_id from ${name}_differences
except (table ${name}_spared_orders
        except select order_id from ((table stored except table repaired) union all (table repaired except table stored)) d);

create index on ${name}_repairs (order_id);
