-- The growing tables become partitioned by time. Each existing table is attached as the one partition for all time, which
-- neither rewrites nor scans it. Retention cuts further partitions from the last one.

-- A double holds every whole millisecond of the years 1000 to 9999, and is much faster than numeric.
create or replace function to_millis(moment timestamptz) returns bigint
    language sql stable parallel safe
as $$ select (date_part('epoch', moment) * 1000)::bigint $$;

alter table pipeline add column windows_from timestamptz, add column pruning boolean not null default false,
    add column retention_failure text;
update pipeline set windows_from = window_horizon;
comment on column pipeline.window_horizon is 'Readings before this are pruned or refused, so earlier windows change no more.';
comment on column pipeline.windows_from is 'Windows that start before this are pruned. It is never after window_horizon.';
comment on column pipeline.pruning is 'A horizon has moved, and rows behind it may be left.';

create table pruned_sensors (
    sensor_id text collate "C" primary key,
    last_end  timestamptz not null
);
comment on table pruned_sensors is 'The end of each sensor''s last pruned window, from which a silence may run.';

create table time_partitions (
    name        text primary key,
    parent      text not null,
    lower_bound timestamptz not null,
    upper_bound timestamptz not null
);

-- Puts a partitioned table in the place of a plain one, with its privileges and under the views that read it.
create procedure partition_by_time(parent text, time_column text)
    language plpgsql
as $$
declare
    first_part text := parent || '_0';
    statements text[];
    statement  text;
begin
    statements := array(
        select distinct format('create or replace view %s %s as %s', v.oid::regclass,
                               'with (' || array_to_string(v.reloptions, ', ') || ')', pg_get_viewdef(v.oid))
        from pg_depend d join pg_rewrite r on r.oid = d.objid join pg_class v on v.oid = r.ev_class
        where d.classid = 'pg_rewrite'::regclass and d.refobjid = parent::regclass and v.relkind = 'v'
        union all
        select format('grant %s on %I to %s', privilege_type, parent, coalesce(nullif(grantee, 0)::regrole::text, 'public'))
        from pg_class, aclexplode(relacl)
        where oid = parent::regclass);
    execute format('alter table %I rename to %I', parent, first_part);
    execute format('alter index %I rename to %I', parent || '_pkey', first_part || '_pkey');
    execute format('create table %I (like %I including all) partition by range (%I)', parent, first_part, time_column);
    foreach statement in array statements loop
        execute statement;
    end loop;
    insert into time_partitions values (first_part, parent, '-infinity', 'infinity');
end $$;

drop trigger note_sensors on window_rows;
call partition_by_time('window_rows', 'window_start');
alter table window_rows attach partition window_rows_0 for values from (minvalue) to (maxvalue);
create trigger note_sensors after insert on window_rows referencing new table as inserted
    for each statement execute function note_window_sensors();

call partition_by_time('reading_chunks', 'last_at');
select setval(pg_get_serial_sequence('reading_chunks', 'id'), nextval(pg_get_serial_sequence('reading_chunks_0', 'id')));
alter table reading_chunks_0 alter column id drop identity;
alter table reading_chunks attach partition reading_chunks_0 for values from (minvalue) to (maxvalue);

drop procedure partition_by_time;

create function add_time_partition(parent text, lower_bound timestamptz, upper_bound timestamptz, options text[]) returns void
    language plpgsql
as $$
declare
    name text := parent || '_' || (select max(substring(p.name from '\d+$')::bigint) + 1 from time_partitions p);
begin
    execute format('create table %I partition of %I for values from (%L) to (%L) %s',
                   name, parent, lower_bound, upper_bound, 'with (' || array_to_string(options, ', ') || ')');
    insert into time_partitions values (name, parent, lower_bound, upper_bound);
end $$;

-- Ends the last partition at the first of the bounds, and adds one partition from each bound on.
create function split_last_partition(parent text, bounds timestamptz[]) returns void
    language plpgsql security definer set lock_timeout = '2s'
as $$
declare
    last time_partitions;
begin
    select * into strict last from time_partitions p where p.parent = split_last_partition.parent and upper_bound = 'infinity';
    execute format('alter table %I detach partition %I', parent, last.name);
    for n in 1 .. cardinality(bounds) loop
        perform add_time_partition(parent, bounds[n], coalesce(bounds[n + 1], 'infinity'),
                                   (select reloptions from pg_class where oid = last.name::regclass));
    end loop;
    execute format('with moved as (delete from %I where %s >= $1 returning *) insert into %I overriding system value table moved',
                   last.name, substring(pg_get_partkeydef(parent::regclass) from '\((.*)\)'), parent) using bounds[1];
    execute format('alter table %I attach partition %I for values from (%L) to (%L)', parent, last.name, last.lower_bound, bounds[1]);
    update time_partitions set upper_bound = bounds[1] where name = last.name;
end $$;

-- Replaces the partitions up to the bound, which one of them must end at, with a single empty one.
create function drop_partitions(parent text, bound timestamptz) returns void
    language plpgsql security definer set lock_timeout = '2s'
as $$
declare
    name    text;
    options text[];
begin
    for name in delete from time_partitions p where p.parent = drop_partitions.parent and upper_bound <= bound returning p.name loop
        options := (select reloptions from pg_class where oid = name::regclass);
        execute format('drop table %I', name);
    end loop;
    perform add_time_partition(parent, '-infinity', bound, options);
end $$;

-- The last two run as the schema's owner, so that the reconciler needs no more than the right to call them.
revoke execute on function add_time_partition, split_last_partition, drop_partitions from public;
do $$
begin
    execute format('alter function split_last_partition set search_path = %I, pg_temp', current_schema());
    execute format('alter function drop_partitions set search_path = %I, pg_temp', current_schema());
end $$;
