-- How the last message for each key of a DWD topic differs from the join of the stored rows. An unmatched row may not be due yet.

create temporary table ${name}_changing_keys as ${changing};
analyze ${name}_changing_keys;

create temporary table ${name}_messages as
with both_sides as (
    select id as join_key, name as pair_id, stored, sent, not_due, first_time, last_time from ${keys}
)
select b.*, c.join_key is not null as pending,
       c.join_key is null and crowded.join_key is null
           and (last_time >= ${from} and first_time < ${to} or first_time > last_time)
           and (sent is not null or not ${trimmed}) as compared
from both_sides b
left join ${name}_changing_keys c using (join_key)
left join ${name}_crowded crowded using (join_key)
-- The topic keeps the rows that have been pruned. Nothing tells the age of one without a time.
where (stored is not null or not ${has_horizon} or (first_time >= ${horizon} and first_time <= last_time)) and (sent is not null or not not_due);

create temporary table ${name}_topic_differences as
select join_key, pair_id,
       format('${key} %s, pair %s is %s', case when join_key >= ' ' then join_key else 'null' end, pair_id,
              case when sent is null then 'missing' when stored is null then 'surplus' else 'not the stored row' end) as what
from ${name}_messages
where compared and stored is distinct from sent;

-- A key that has had too many pairs is published again once it no longer has.
create temporary table ${name}_topic_repairs as
select join_key, pair_id from ${name}_topic_differences
union all
select join_key, '' from (${flagged} except select join_key from ${name}_crowded) recovered;

create index on ${name}_topic_repairs (join_key);
