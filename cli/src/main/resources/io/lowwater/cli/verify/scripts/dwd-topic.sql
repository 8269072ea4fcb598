-- How the last message for each key of a DWD topic differs from the stored row. An unmatched row may not be due yet.

create temporary table ${name}_messages as
with changing as (
    select distinct order_id from order_records where pending and stream in ('${left}', '${right}')
), both_sides as (
    select id as order_id, name as pair_id, stored, sent, not_due, first_time, last_time from ${keys}
)
select b.*, c.order_id is not null as pending,
       c.order_id is null
           and (last_time >= ${from} and first_time < ${to} or first_time > last_time)
           and (sent is not null or not ${trimmed}) as compared
from both_sides b left join changing c using (order_id)
where (stored is not null or first_time >= ${horizon}) and (sent is not null or not not_due);

create temporary table ${name}_topic_differences as
select order_id, pair_id,
       format('${key_noun} %s, pair %s is %s', case when order_id >= ' ' then order_id else 'null' end, pair_id,
              case when sent is null then 'missing' when stored is null then 'surplus' else 'not the stored row' end) as what
from ${name}_messages
where compared and stored is distinct from sent;

create index on ${name}_topic_differences (order_id);
