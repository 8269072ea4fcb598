-- How one stream's stored rows differ from those that its changes make, and what a repair does about it.

-- A truncate ends the rows that the source changed before it, and a withdrawal those that no message has mentioned since.
update ${name}_expected e set row_state = 'withheld', extra = coalesce(extra, '{}')
where row_state in ('live', 'refused') and source_table <> '#' and exists (
    select from floors f,
         lateral (select e.source_position >= 0 and f.source_position >= 0 as has_positions,
                         case when e.source_time >= 0 and f.source_time >= 0 then e.source_time - f.source_time else 0 end as apart) known,
         lateral (select case when has_positions and e.source_position <> f.source_position and abs(apart) <= 60000
                              then e.source_position - f.source_position else apart end as after_in_source) source
    where f.stream = '${stream}'
      and (f.source_table in ('', e.source_table)
           or (f.is_only_table and (split_part(f.source_table, '.', -2) = split_part(e.source_table, '.', -2)
                                    or regexp_replace(f.source_table, '[^.]', '', 'g') <> regexp_replace(e.source_table, '[^.]', '', 'g'))))
      and case when not f.is_truncate then e.kafka_timestamp < f.kafka_timestamp
               when (e.generation, e.kafka_partition) = (f.generation, f.part)
                   then (e.kafka_offset, e.record_index) < (f.kafka_offset, f.record_index) or (has_positions and after_in_source < 0)
               else (after_in_source, e.kafka_timestamp, e.generation, e.kafka_partition) < (0, f.kafka_timestamp, f.generation, f.part) end);

-- Both sides in one narrow table. A stored row is "lost" if Kafka no longer has its last change.
create temporary table ${name}_both as
select t.*, coalesce(kafka_offset >= c.next, false) as pending,
       is_stored and ${removed} and (kafka_offset >= c.first) is not true and logged.part is null as is_lost
from (select true as is_stored, ctid as entry, ${summary} from ${table}
      union all
      select false, ctid, ${summary} from ${name}_expected) t
left join covered c using (generation, part)
left join (select distinct generation, part, kafka_offset, record_index from change_log where stream = '${stream}' and ${removed}) logged
    using (generation, part, kafka_offset, record_index);

create index on ${name}_both (row_key);
analyze ${name}_both;

create temporary table ${name}_changing as
with keys as (
    select row_key from ${name}_both where pending or exists (select from floors where stream = '${stream}' and pending)
    union
    select former_key from change_log where stream = '${stream}' and pending and former_key is not null
)
select row_key from keys
union
select row_key from ${name}_both where (first_id, second_id) in (select first_id, second_id from ${name}_both join keys using (row_key) where first_id <> '');

-- The keys of which Kafka does not tell the present row, those that may have been pruned, and those that were mended from the source database.
create temporary table ${name}_unknown as
select row_key from ${name}_both s
where is_lost and not exists (select from ${name}_both e where not e.is_stored and e.row_key = s.row_key and ${is_later})
union
select row_key from ${name}_incomplete where ${removed}
union
select row_key from ${name}_both where is_mended
union
select row_key from ${name}_both e
where not is_stored and coalesce(time, kafka_timestamp) < ${horizon}
  and not exists (select from ${name}_both s where s.is_stored and s.row_key = e.row_key)
  and not exists (select from ${name}_both s where s.is_stored and s.is_live and (s.first_id, s.second_id, s.digest) = (e.first_id, e.second_id, e.digest));

analyze ${name}_changing, ${name}_unknown;

create temporary table ${name}_compared as
select * from ${name}_both b
where not exists (select from ${name}_changing c where c.row_key = b.row_key)
  and not exists (select from ${name}_unknown u where u.row_key = b.row_key)
  and (${all_time} or (first_id, second_id) in (select first_id, second_id from ${name}_both
                                                where coalesce(time, kafka_timestamp) >= ${from} and coalesce(time, kafka_timestamp) < ${to}));

analyze ${name}_compared;

-- Rows are matched by what they hold, so a key that is stored in an earlier form is no difference.
create temporary table ${name}_unmatched as
select c.*, case when is_stored then (select to_jsonb(t) from ${table} t where t.ctid = c.entry)
                 else (select to_jsonb(t) from ${name}_expected t where t.ctid = c.entry) end as cells
from ${name}_compared c
join (select first_id, second_id, digest from ${name}_compared where is_live
      group by 1, 2, 3 having sum(case when is_stored then 1 else -1 end) <> 0) uneven using (first_id, second_id, digest)
where is_live;

analyze ${name}_unmatched;

-- A difference names ids and columns, and never a value, since values may be personal data.
create temporary table ${name}_differences as
with by_ids as (
    select first_id, second_id, (array_agg(cells) filter (where is_stored))[1] as stored, (array_agg(cells) filter (where not is_stored))[1] as expected
    from ${name}_unmatched group by 1, 2
)
select first_id, second_id,
       ${ids} || ' is ' || case when stored is null then 'missing' when expected is null then 'surplus'
                                else 'wrong' || coalesce(' in ' || (select string_agg(name, ', ' order by name) from unnest(${columns}) as name
                                                                    where stored -> name is distinct from expected -> name), '') end as what
from by_ids;

-- A row that other settings stored is spared if today's would delete it or take a value from it, unless a later message has replaced it.
create temporary table ${name}_spared as
with with_successor as (
    select s.*, n.cells as next_cells
    from ${name}_unmatched s
    left join ${name}_unmatched n
        on not n.is_stored and (n.first_id, n.second_id, n.generation, n.part, n.kafka_offset, n.record_index)
                                   = (s.first_id, s.second_id, s.generation, s.part, s.kafka_offset, s.record_index)
    where ${spares} and s.is_stored and ${is_earlier}
      and not exists (select from ${name}_both e where not e.is_stored and e.row_key = s.row_key and ${is_later})
), judged as (
    select *, array(select name from unnest(${value_columns}) as name where cells -> name <> 'null' and next_cells -> name = 'null'
                    union all
                    select key from jsonb_each(case when jsonb_typeof(cells -> 'extra') = 'object' then cells -> 'extra' end)
                    where value <> 'null' and lower(key) <> all (${may_leave})
                      and (next_cells -> 'extra' -> key is null or (jsonb_typeof(value) in ('object', 'array') and not next_cells -> 'extra' -> key @> value))
              ) as blanked
    from with_successor
)
select row_key, source_table, first_id, second_id, generation, part, kafka_offset, record_index,
       ${ids} || ': ' || case when next_cells is null then 'the whole row' else array_to_string(blanked, ', ') end as what
from judged
where next_cells is null or blanked <> '{}';

analyze ${name}_spared;

-- The rows that a spared one stands in for. Storing one of them under other ids would count the record twice.
create temporary table ${name}_displaced as
select c.entry, c.generation, c.part, c.kafka_offset, c.record_index from ${name}_compared c join ${name}_spared using (row_key) where not is_stored
union
select entry, generation, part, kafka_offset, record_index
from ${name}_compared join ${name}_spared using (generation, part, kafka_offset, record_index) where not is_stored;

-- The stored rows that a repair removes, and the expected ones that it stores. Those include rows that no view shows, since a later
-- update may build on them, and since they keep a replay from bringing an earlier version back.
create temporary table ${name}_repairs as
with removed as (
    select is_stored, entry, row_key, source_table, first_id from ${name}_unmatched u
    where is_stored and not exists (select from ${name}_spared s where (s.row_key, s.source_table) = (u.row_key, u.source_table))
), stored as (
    select is_stored, entry, row_key, source_table, first_id from ${name}_unmatched where not is_stored
    union all
    select is_stored, entry, row_key, source_table, first_id from ${name}_compared e
    where not is_stored and not is_live and kafka_timestamp >= ${horizon}
      and not exists (select from (select row_key from ${name}_both where is_stored and is_live except select row_key from removed) kept where kept.row_key = e.row_key)
      and not exists (select from ${name}_both s
                      where s.is_stored and not s.is_live and s.row_key = e.row_key and (s.row_state = e.row_state or s.row_state <> 'refused') and not ${is_later})
)
select * from removed
union all
select * from stored where not exists (select from ${name}_displaced d where d.entry = stored.entry);

create index on ${name}_repairs (row_key);

create temporary table ${name}_mended as
select e.* from ${name}_expected e join ${name}_repairs r on r.entry = e.ctid and not r.is_stored;

create index on ${name}_mended (row_key);
