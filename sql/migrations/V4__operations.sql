-- What status and verify need to tell the truth, and queries whose cost follows their answer.
-- The two trigger functions run as their owner, so that the jobs' role needs no new privilege. Nobody else may attach
-- them to a table, since that would lend out the owner's rights.

alter table source_topics add column incomplete_since timestamptz;
comment on table source_topics is 'A re-created topic restarts its offsets, so it is a new generation. Output topics are here too.';
comment on column source_topics.incomplete_since is 'Set on a late or DWD topic that replaced a deleted one, until verify --repair has made up for it.';

alter table source_progress
    add column markers_from    bigint,
    add column incarnation     text,
    add column reread_through  bigint,
    add column recent_accepted double precision not null default 0,
    add column recent_skipped  double precision not null default 0,
    add column recent_refused  double precision not null default 0,
    add column heap_share      double precision,
    add column heap_seen_at    timestamptz;
comment on column source_progress.markers_from is 'From here up to next_offset lie only transaction markers and aborted records.';
comment on column source_progress.incarnation is 'The life of the database in which the partition was last read.';
comment on column source_progress.reread_through is 'The DWD topics may hold results from before this offset that the database has lost.';
comment on column source_progress.recent_accepted is 'Like accepted, but a record counts less with each later one.';
comment on column source_progress.heap_share is 'The share of the heap that was in use after a garbage collection, in the fullest TaskManager.';

alter table dead_letters add column kafka_key bytea, add column record_id text;
comment on column dead_letters.record_id is 'The id of the sensor or the order, if it was read before the record was refused.';

-- Of a partition's marks, the newest hundred stay, and before those the last one of each hour of event time.
delete from progress_marks m
using (select generation, kafka_partition, next_offset,
              row_number() over newest_first as age,
              to_millis(newest_time) / 3600000 = lag(to_millis(newest_time) / 3600000) over newest_first as has_later
       from progress_marks
       window newest_first as (partition by generation, kafka_partition order by next_offset desc)) ranked
where (m.generation, m.kafka_partition, m.next_offset) = (ranked.generation, ranked.kafka_partition, ranked.next_offset)
  and age > 100 and has_later;

create function thin_progress_marks() returns trigger
    language plpgsql security definer set search_path = pg_catalog, pg_temp
    as $$
begin
    execute format($query$
        with two as (select next_offset, date_trunc('hour', newest_time, 'UTC') as hour from %1$I.progress_marks
                     where generation = $1 and kafka_partition = $2 and next_offset <= $3
                     order by next_offset desc offset 99 limit 2)
        delete from %1$I.progress_marks
        where generation = $1 and kafka_partition = $2
          and next_offset = (select min(next_offset) from two having count(*) = 2 and min(hour) = max(hour))
        $query$, tg_table_schema) using new.generation, new.kafka_partition, new.next_offset;
    return null;
end $$;
revoke execute on function thin_progress_marks from public;
create trigger thin after insert on progress_marks for each row execute function thin_progress_marks();

create table window_sensors (sensor_id text collate "C" primary key);
comment on table window_sensors is 'Every sensor that has, or has had, a window.';

create function note_window_sensors() returns trigger
    language plpgsql security definer set search_path = pg_catalog, pg_temp
    as $$
begin
    execute format('insert into %I.window_sensors select distinct sensor_id from inserted order by 1 on conflict do nothing',
                   tg_table_schema);
    return null;
end $$;
revoke execute on function note_window_sensors from public;
create trigger note_sensors after insert on window_rows referencing new table as inserted
    for each statement execute function note_window_sensors();
insert into window_sensors select sensor_id from sensor_latest;

create or replace view sensor_latest as
select sensor_id, latest_at as ts, latest_temperature as temperature, now() - latest_at as silent_for
from window_sensors s,
     lateral (select latest_at, latest_temperature from window_rows w
              where w.sensor_id = s.sensor_id order by window_start desc limit 1) newest;

-- Whether an id has an order can take a pass over all its rows. So the rows without an order have a branch of their own,
-- which asks that once for each id, at its first row.
create or replace view dwd_order_detail_outer as
select order_id, order_time, user_id, total_amount, order_extra,
       nullif(line_id, '') as line_id, line_time, sku_id, quantity, amount, line_extra,
       case
           when line_time is not null then 'matched'
           when exists (select from order_detail_rows other
                        where other.order_id = r.order_id and other.line_id > '' and other.line_time is not null)
               then 'out_of_bounds'
           when order_time + (select upper_bound from join_bounds where stage = 'lines')
                < (select min(watermark) from watermarks where stage = 'lines')
               then 'no_partner'
           else 'waiting'
       end as match_status
from order_detail_rows r
where order_time is not null
union all
select order_id, null, user_id, total_amount, order_extra,
       nullif(line_id, ''), line_time, sku_id, quantity, amount, line_extra,
       case
           when bool_or(case when place = 1 then exists (select from order_detail_rows other
                                                         where other.order_id = r.order_id and other.order_time is not null)
                        end) over (partition by order_id)
               then 'out_of_bounds'
           when line_time - (select lower_bound from join_bounds where stage = 'lines')
                < (select min(watermark) from watermarks where stage = 'lines')
               then 'no_partner'
           else 'waiting'
       end
from (select *, row_number() over (partition by order_id) as place
      from order_detail_rows where order_time is null and line_time is not null) r;

create or replace view dwd_payment_outer as
select order_id, order_time, user_id, total_amount, order_extra,
       nullif(payment_id, '') as payment_id, payment_time, amount, method, payment_extra,
       case
           when payment_time is not null then 'matched'
           when exists (select from payment_rows other
                        where other.order_id = r.order_id and other.payment_id > '' and other.payment_time is not null)
               then 'out_of_bounds'
           when order_time + (select upper_bound from join_bounds where stage = 'payments')
                < (select min(watermark) from watermarks where stage = 'payments')
               then 'no_partner'
           else 'waiting'
       end as match_status
from payment_rows r
where order_time is not null
union all
select order_id, null, user_id, total_amount, order_extra,
       nullif(payment_id, ''), payment_time, amount, method, payment_extra,
       case
           when bool_or(case when place = 1 then exists (select from payment_rows other
                                                         where other.order_id = r.order_id and other.order_time is not null)
                        end) over (partition by order_id)
               then 'out_of_bounds'
           when payment_time - (select lower_bound from join_bounds where stage = 'payments')
                < (select min(watermark) from watermarks where stage = 'payments')
               then 'no_partner'
           else 'waiting'
       end
from (select *, row_number() over (partition by order_id) as place
      from payment_rows where order_time is null and payment_time is not null) r;
