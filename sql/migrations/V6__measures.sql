-- Several measures, kept readings and withdrawals. No statement here rewrites a table.

-- One row holds all measures of a sensor's window, since PostgreSQL's cost follows rows. A row may have no temperature.
alter table window_rows
    drop constraint window_rows_readings_check,
    add column other_measures    text[],
    add column other_figures     double precision[],
    add column others_reconciled bigint not null default 0,
    add column recounted         boolean not null default false;
comment on column window_rows.other_figures is
    'Eight for each of other_measures: min, min_at, max, sum, latest, latest_at, readings, reconciled. Times are epoch milliseconds.';
comment on column window_rows.others_reconciled is 'How many values of other_measures came from late_readings.';
comment on column window_rows.recounted is 'The figures come from reading_chunks, to leave out repeats or withdrawn values.';

alter table late_readings alter column temperature drop not null, add column other_measures jsonb;

create or replace view sensor_windows as
select sensor_id,
       window_start,
       window_end,
       min_temperature,
       min_at,
       max_temperature,
       sum_temperature / nullif(readings, 0) as avg_temperature,
       readings,
       reconciled_readings,
       case
           when reconciled_readings > 0 then 'reconciled'
           when window_end <= (select min(watermark) + interval '1 millisecond' from watermarks where stage = 'sensors')
               then 'closed'
           else 'open'
       end as status,
       updated_at,
       latest_temperature,
       latest_at
from window_rows
where readings > 0;

create or replace view sensor_latest as
select sensor_id, latest_at as ts, latest_temperature as temperature, now() - latest_at as silent_for
from window_sensors s,
     lateral (select latest_at, latest_temperature from window_rows w
              where w.sensor_id = s.sensor_id and readings > 0 order by window_start desc limit 1) newest;

create view measure_windows as
select sensor_id,
       m.measure collate "C" as measure,
       window_start,
       window_end,
       m.min_value,
       m.min_at,
       m.max_value,
       m.total / nullif(m.readings, 0) as avg_value,
       m.readings,
       m.reconciled_readings,
       case
           when m.reconciled_readings > 0 then 'reconciled'
           when window_end <= (select min(watermark) + interval '1 millisecond' from watermarks where stage = 'sensors')
               then 'closed'
           else 'open'
       end as status,
       updated_at,
       m.latest_value,
       m.latest_at
from window_rows w,
     lateral (select 'temperature'::text, w.min_temperature, w.min_at, w.max_temperature, w.sum_temperature,
                     w.latest_temperature, w.latest_at, w.readings, w.reconciled_readings
              where w.readings > 0
              union all
              select name, f[1], from_millis(f[2]::bigint), f[3], f[4], f[5], from_millis(f[6]::bigint), f[7]::bigint, f[8]::bigint
              from unnest(w.other_measures) with ordinality as other (name, n),
                   lateral (select w.other_figures[8 * n::int - 7 : 8 * n::int] as f offset 0) figures
             ) as m (measure, min_value, min_at, max_value, total, latest_value, latest_at, readings, reconciled_readings);

create view sensor_measures as
select sensor_id, measure, ts, value
from window_sensors s,
     lateral (select distinct on (measure) measure, latest_at as ts, latest_value as value
              from measure_windows m
              where m.sensor_id = s.sensor_id
                and m.window_start >= (select min(window_start)
                                       from (select window_start from window_rows w where w.sensor_id = s.sensor_id
                                             order by window_start desc limit 100) latest)
              order by measure, window_start desc) newest;
comment on view sensor_measures is 'The newest value of each measure among a sensor''s latest hundred windows.';

create table reading_chunks (
    id          bigint generated always as identity,
    first_at    timestamptz not null,
    last_at     timestamptz not null,
    last_offset bigint not null,
    sensor_id   text collate "C" not null,
    measures    text[] not null,
    millis      integer[] not null,
    numbers     double precision[] not null,
    positions   bytea not null,
    primary key (sensor_id, last_at, id)
);
comment on table reading_chunks is 'Kept readings, up to 120 values a row, each row from one sensor and one hour.';
comment on column reading_chunks.millis is 'For each reading, its time after first_at.';
comment on column reading_chunks.numbers is 'For each reading, one for each of measures; null for an absent value.';
comment on column reading_chunks.positions is 'For each reading, its place in Kafka, by which a replay is told from a repeat.';

create table kept_since (
    only_row boolean primary key default true check (only_row),
    since    timestamptz
);
comment on table kept_since is 'Every reading from this time on is kept; null for all of them. It has no row until one is kept.';

create table withdrawals (
    id           bigint generated always as identity primary key,
    sensor_id    text collate "C" not null,
    measure      text collate "C",
    from_time    timestamptz not null,
    to_time      timestamptz not null,
    reason       text not null,
    withdrawn_by text not null default session_user,
    withdrawn_at timestamptz not null default now(),
    undone_at    timestamptz
);
create index on withdrawals (sensor_id);
comment on table withdrawals is 'The values in [from_time, to_time) count in no result. Change it only through lowwater withdraw.';
comment on column withdrawals.measure is 'Null for every measure.';

create view kept_values as
select sensor_id,
       measures[(n::int - 1) % cardinality(measures) + 1] collate "C" as measure,
       first_at + millis[(n::int - 1) / cardinality(measures) + 1] * interval '1 millisecond' as ts,
       value,
       last_at as chunk_end
from reading_chunks, unnest(numbers) with ordinality as v (value, n)
where value is not null;
comment on view kept_values is 'Every stored value, withdrawn or not.';

create view sensor_readings as
select sensor_id, measure, ts, value, chunk_end
from kept_values v
where ts >= (select coalesce(window_horizon, '-infinity') from pipeline)
  and not exists (select from withdrawals w
                  where w.sensor_id = v.sensor_id and coalesce(w.measure, v.measure) = v.measure
                    and v.ts >= w.from_time and v.ts < w.to_time and w.undone_at is null);
comment on column sensor_readings.chunk_end is 'From ts to less than an hour later. A condition on it can use an index, and one on ts cannot.';
