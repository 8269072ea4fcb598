-- How one dimension's live rows differ from the winning records. If Kafka has removed messages, as compaction does, only the
-- rows of which it still has a whole version are compared.
create temporary table ${name}_compared as
with staged as (
    select order_id as id, key as row_key, typed, ts is not null as is_expected, kafka_timestamp, part, kafka_offset, record_index
    from winners where stream = '${name}'
), with_successor as (
    -- A stored row's successor is what today's settings read from its own message. It has another key if that has become a salted hash.
    select s.*, n.is_expected as has_successor, n.typed as next_typed
    from (${rows}) s
    left join staged n on (n.id, n.part, n.kafka_offset, n.record_index) = (s.id, s.part, s.kafka_offset, s.record_index) and n.is_expected
)
select id, row_key, row_version, row_deleted is false as is_stored, is_expected,
       s.generation, s.part, s.kafka_offset, s.record_index,
       id in (select order_id from order_records where stream = '${name}' and pending) as pending,
       not ${removed}
           or (coalesce(is_expected, has_successor) is not null
               and id not in (select order_id from (${without_base}) b where order_id is not null)) as known,
       s.typed is distinct from e.typed as has_other_values,
       array(select key from jsonb_each(s.typed) where value is distinct from e.typed -> key order by 1) as wrong,
       has_successor,
       array(select key from jsonb_each(s.typed) where value <> 'null' and coalesce(next_typed -> key, 'null') = 'null' order by 1) as blanked,
       ${is_earlier} as is_earlier,
       (e.part, e.kafka_offset, e.record_index) is distinct from (s.part, s.kafka_offset, s.record_index)
           and (e.kafka_timestamp, e.part, e.kafka_offset, e.record_index) > (s.kafka_timestamp, s.part, s.kafka_offset, s.record_index)
           as is_replaced
from with_successor s full join staged e using (id, row_key)
where not row_deleted or is_expected;

-- A row that other settings stored is spared if it would go or lose a value, unless a later message has replaced it.
create temporary table ${name}_differences as
select id, row_key, row_version, generation, part, kafka_offset, record_index,
       ${spares} and is_stored and is_earlier and is_replaced is not true and (has_successor is null or blanked <> '{}') as spared,
       format('id %s: %s', id, case when has_successor then array_to_string(blanked, ', ') else 'the whole row' end) as loss,
       format('id %s is %s', id, case when not is_stored then 'missing'
                                      when is_expected then 'wrong in ' || array_to_string(wrong, ', ')
                                      else 'surplus' end) as what
from ${name}_compared
where known and not pending and (not is_stored or is_expected is not true or has_other_values);

-- The rows of one id are repaired together.
create temporary table ${name}_repairs as
select * from ${name}_differences where id not in (select id from ${name}_differences where spared);

create index on ${name}_repairs (id);
