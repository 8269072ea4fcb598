-- How the last message for each key of a DWD topic differs from the stored row. A key moves when partitions are added, and
-- Kafka's timestamp then tells which partition has the newer message. A "pending" row of *_due is an unmatched one that is
-- not due yet, which the topic may get at any moment.

create temporary table ${name}_messages as
with by_partition as (
    select distinct on (order_id, pair_id, part) * from ${name}_sent order by order_id, pair_id, part, kafka_offset desc
), newest as (
    select distinct on (order_id, pair_id) * from by_partition order by order_id, pair_id, sent_at desc
), changing as (
    select distinct order_id from order_records where pending and stream in ('${left}', '${right}')
), both_sides as (
    select order_id, pair_id, d.digest as stored, s.digest as sent, d.pending as not_due,
           coalesce(d.first_time, s.first_time) as first_time, coalesce(d.last_time, s.last_time) as last_time
    from ${name}_due d full join (select * from newest where digest is not null) s using (order_id, pair_id)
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
