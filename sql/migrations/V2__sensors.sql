-- Windows of readings, and the ledger of late ones. docs/guarantees.md gives the rules that the writers keep.

create table window_rows (
    window_start        timestamptz not null,
    window_end          timestamptz not null,
    min_temperature     double precision not null,
    min_at              timestamptz not null,
    max_temperature     double precision not null,
    sum_temperature     double precision not null default 0,
    latest_temperature  double precision,
    latest_at           timestamptz,
    readings            bigint not null check (readings > 0),
    reconciled_readings bigint not null default 0,
    updated_at          timestamptz not null default now(),
    source              bigint not null default 0,
    last_offset         bigint not null default -1,
    last_index          integer not null default 0,
    sensor_id           text collate "C" not null,
    parts               bytea,
    primary key (sensor_id, window_start)
) with (fillfactor = 85);
create index window_rows_time on window_rows using brin (window_start) with (autosummarize = on);
comment on column window_rows.source is 'The generation times 2^32, plus the Kafka partition, of the readings.';
comment on column window_rows.last_offset is 'The sensors job covers the source up to here; late_readings adds the rest.';
comment on column window_rows.parts is 'The figures of each source, if there are several.';

create table late_readings (
    sensor_id       text collate "C" not null,
    ts              timestamptz not null,
    temperature     double precision not null,
    arrived_at      timestamptz not null default now(),
    lateness        interval,
    kafka_offset    bigint not null,
    generation      integer not null,
    kafka_partition integer not null,
    record_index    integer not null,
    primary key (sensor_id, ts, generation, kafka_partition, kafka_offset, record_index)
);
comment on column late_readings.lateness is 'The allowed lateness that would have kept the reading off the late topic.';

create view sensor_windows as
select sensor_id,
       window_start,
       window_end,
       min_temperature,
       min_at,
       max_temperature,
       sum_temperature / readings as avg_temperature,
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
from window_rows;

-- Steps from sensor to sensor through the primary key, so its cost does not grow with history.
create view sensor_latest as
with recursive newest as (
    (select sensor_id, latest_at, latest_temperature from window_rows order by sensor_id desc, window_start desc limit 1)
    union all
    select next.*
    from newest,
         lateral (select sensor_id, latest_at, latest_temperature from window_rows
                  where sensor_id < newest.sensor_id order by sensor_id desc, window_start desc limit 1) next
)
select sensor_id, latest_at as ts, latest_temperature as temperature, now() - latest_at as silent_for from newest;
