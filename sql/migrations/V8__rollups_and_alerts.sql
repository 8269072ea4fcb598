-- What is derived from the stored windows: rollups, alerts and the topic of windows. docs/guarantees.md gives the rules.

create table derived_settings (
    key   text primary key,
    value text not null
);
comment on table derived_settings is 'The settings that the reconciler last started with. It is empty while nothing is derived.';
-- Every reconciler looks here, under whatever role it has.
grant select on derived_settings to public;

create table derived_state (
    only_row      boolean primary key default true check (only_row),
    applied_at    timestamptz,
    rollups_from  timestamptz,
    retained_from timestamptz,
    present       timestamptz
);
comment on column derived_state.rollups_from is 'No period that starts before this has a rollup, since some of its windows were pruned.';
comment on column derived_state.retained_from is 'The cutoff of retention.rollups.';
comment on column derived_state.present is 'Every reading that Kafka had at this time is stored. A silence lasts up to here.';
insert into derived_state default values;

create table window_changes (
    id              bigint generated always as identity primary key,
    changed_at      timestamptz not null default now(),
    sensor_ids      text[] not null,
    starts          bigint[] not null,
    former_measures text[]
);
alter table window_changes alter column sensor_ids set storage external, alter column starts set storage external;
comment on table window_changes is 'Windows that have changed since anything was derived from them, one row for each statement.';
comment on column window_changes.former_measures is 'Measures that the windows may have lost, and that then need a tombstone.';

create table sensor_rebuilds (
    sensor_id text collate "C" primary key,
    rollups   boolean not null,
    alerts    boolean not null,
    topic     boolean not null
);
comment on table sensor_rebuilds is 'What is still to be derived anew from all of a sensor''s windows.';

-- These functions run as their owner, so that whoever may write windows needs no further privilege.
create function note_changed_windows() returns trigger
    language plpgsql security definer set search_path = pg_catalog, pg_temp
as $$
begin
    execute format($query$
        insert into %1$I.window_changes (sensor_ids, starts)
        select array_agg(sensor_id), array_agg(%1$I.to_millis(window_start))
        from (select sensor_id, window_start, row_number() over () / 50000 as part from changed) numbered
        where exists (select from %1$I.derived_settings)
        group by part
        $query$, tg_table_schema);
    return null;
end $$;

create function note_lost_measures() returns trigger
    language plpgsql security definer set search_path = pg_catalog, pg_temp
as $$
begin
    execute format($query$
        insert into %1$I.window_changes (sensor_ids, starts, former_measures)
        select array[$1], array[%1$I.to_millis($2)], $3 where exists (select from %1$I.derived_settings)
        $query$, tg_table_schema)
        using old.sensor_id, old.window_start, old.other_measures || case when old.readings > 0 then array['temperature'] end;
    return null;
end $$;

-- Pruning is no change: what was derived from a pruned window stays.
create function note_deleted_windows() returns trigger
    language plpgsql security definer set search_path = pg_catalog, pg_temp
as $$
begin
    execute format($query$
        insert into %1$I.window_changes (sensor_ids, starts, former_measures)
        select array[sensor_id], array[%1$I.to_millis(window_start)], other_measures || case when readings > 0 then array['temperature'] end
        from deleted
        where exists (select from %1$I.derived_settings)
          and window_start >= (select coalesce(windows_from, '-infinity') from %1$I.pipeline)
        $query$, tg_table_schema);
    return null;
end $$;

revoke execute on function note_changed_windows, note_lost_measures, note_deleted_windows from public;
create trigger note_inserts after insert on window_rows referencing new table as changed
    for each statement execute function note_changed_windows();
create trigger note_updates after update on window_rows referencing new table as changed
    for each statement execute function note_changed_windows();
create trigger note_losses after update on window_rows
    for each row when (new.readings = 0 and old.readings > 0 or not coalesce(new.other_measures, '{}') @> old.other_measures)
    execute function note_lost_measures();
create trigger note_deletes after delete on window_rows referencing old table as deleted
    for each statement execute function note_deleted_windows();

-- A sensor's period is either open, and then computed whenever it is read, or has its rows stored.
create table open_periods (
    sensor_id    text collate "C" not null,
    period       text collate "C" not null,
    period_start timestamptz not null,
    period_end   timestamptz not null,
    primary key (sensor_id, period, period_start)
);
create index on open_periods (period, period_end);

create table rollup_rows (
    period_start        timestamptz not null,
    period_end          timestamptz not null,
    min_value           double precision not null,
    min_at              timestamptz not null,
    max_value           double precision not null,
    total               double precision not null,
    readings            bigint not null,
    reconciled_readings bigint not null,
    sensor_id           text collate "C" not null,
    period              text collate "C" not null,
    measure             text collate "C" not null,
    primary key (sensor_id, period, period_start, measure)
) partition by range (period_start);
create table rollup_rows_0 partition of rollup_rows for values from (minvalue) to (maxvalue);
insert into time_partitions values ('rollup_rows_0', 'rollup_rows', '-infinity', 'infinity');

-- Each of the three views below has the columns of rollup_rows. Arrays compare element by element, so the least
-- [value, time] is the minimum at its earliest time.
create view open_hours as
select period_start, period_end, f.*, sensor_id, period, measure
from open_periods o,
     lateral (select measure, min(array[min_value, to_millis(min_at)]) as lowest, max(max_value) as max_value,
                     sum(avg_value * readings) as total, sum(readings)::bigint as readings,
                     sum(reconciled_readings)::bigint as reconciled_readings
              from measure_windows w
              where w.sensor_id = o.sensor_id and window_start >= o.period_start and window_start < o.period_end
              group by measure) g,
     lateral (select lowest[1] as min_value, from_millis(lowest[2]::bigint) as min_at, max_value, total, readings, reconciled_readings) f
where period = 'hour';

create view open_days as
select period_start, period_end, f.*, sensor_id, period, measure
from open_periods o,
     lateral (select measure, min(array[min_value, to_millis(min_at)]) as lowest, max(max_value) as max_value,
                     sum(total) as total, sum(readings)::bigint as readings, sum(reconciled_readings)::bigint as reconciled_readings
              from (select measure, min_value, min_at, max_value, total, readings, reconciled_readings
                    from (select * from rollup_rows where period = 'hour' union all table open_hours) h
                    where h.sensor_id = o.sensor_id and h.period_start >= o.period_start and h.period_start < o.period_end
                    union all
                    select measure, min_value, min_at, max_value, avg_value * readings, readings, reconciled_readings
                    from measure_windows w
                    where w.sensor_id = o.sensor_id and window_start >= o.period_start and window_start < o.period_end
                      and not exists (select from derived_settings where key = 'sensors.rollups' and value like '%hour%')) parts
              group by measure) g,
     lateral (select lowest[1] as min_value, from_millis(lowest[2]::bigint) as min_at, max_value, total, readings, reconciled_readings) f
where period = 'day';

create view open_months as
select period_start, period_end, f.*, sensor_id, period, measure
from open_periods o,
     lateral (select measure, min(array[min_value, to_millis(min_at)]) as lowest, max(max_value) as max_value,
                     sum(total) as total, sum(readings)::bigint as readings, sum(reconciled_readings)::bigint as reconciled_readings
              from (select * from rollup_rows where period = 'day' union all table open_days) d
              where d.sensor_id = o.sensor_id and d.period_start >= o.period_start and d.period_start < o.period_end
              group by measure) g,
     lateral (select lowest[1] as min_value, from_millis(lowest[2]::bigint) as min_at, max_value, total, readings, reconciled_readings) f
where period = 'month';

create view all_rollups as
select sensor_id, measure, period, period_start, period_end, min_value, min_at, max_value,
       total / readings as avg_value, readings, reconciled_readings
from (table rollup_rows union all table open_hours union all table open_days union all table open_months) r
where period_start >= (select greatest(rollups_from, retained_from, '-infinity') from derived_state);
comment on view all_rollups is 'Days and months are kept whenever any period is set, so that they can be shown later.';

create view sensor_rollups as
select * from all_rollups
where period = any (string_to_array((select value from derived_settings where key = 'sensors.rollups'), ','));

create table alert_rows (
    started_at    timestamptz not null,
    ended_at      timestamptz,
    extreme_value double precision,
    extreme_at    timestamptz,
    ongoing       boolean not null,
    raised        boolean not null,
    sensor_id     text collate "C" not null,
    rule          text collate "C" not null,
    measure       text collate "C",
    primary key (sensor_id, rule, started_at)
) with (fillfactor = 90);
comment on column alert_rows.raised is 'False for a long spell that is still too short for its rule. It is kept so that it need not be read again.';
comment on column alert_rows.extreme_at is 'The start of a window that has the extreme value.';

create view sensor_alerts as
select rule, sensor_id, started_at, ended_at, ongoing, extreme_value, measure from alert_rows where raised;

create table pruned_spells (like alert_rows including indexes);
comment on table pruned_spells is 'The spells that were under way where windows were pruned, whether or not they were alerts yet.';

create table silence_checks (
    sensor_id text collate "C" primary key,
    due       timestamptz not null
);
create index on silence_checks (due);
comment on table silence_checks is 'Until this present, the sensor cannot have been silent long enough for another alert.';
