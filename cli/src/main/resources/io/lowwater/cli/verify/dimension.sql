-- How one dimension's live rows differ from the winning records. If Kafka has removed messages, as compaction does, only the
-- rows of which it still has a whole version are compared.

create temporary table ${name}_compared as
with staged as (select * from winners where stream = '${name}'),
     stored as (${rows})
select id, row_key, row_version, row_deleted is false as is_stored, stored.typed as stored_values, expected.typed as expected_values, is_expected,
       id in (select order_id from order_records where stream = '${name}' and pending) as pending,
       not ${removed} or (is_expected is not null and id not in (select order_id from (${without_base}) b where order_id is not null))
           as known
from stored full join (select order_id as id, key as row_key, typed, ts is not null as is_expected from staged) expected using (id, row_key)
where not row_deleted or is_expected;

create temporary table ${name}_differences as
select id, row_key, row_version,
       format('id %s is %s', id, case when not is_stored then 'missing'
                                      when is_expected then format('%s, and not %s', stored_values, expected_values)
                                      else 'surplus' end) as what
from ${name}_compared
where known and not pending and (not is_stored or is_expected is not true or stored_values is distinct from expected_values);

create index on ${name}_differences (id);
