-- For every reading that it keeps, the sensors job asks whether its windows are recounted. Few are, so this index is small.
-- It only saves time, and its build keeps the jobs waiting, so a table that is large already does without.
do $$
begin
    if (select sum(pg_relation_size(relid)) from pg_partition_tree('window_rows')) < pg_size_bytes('1 GB') then
        create index window_rows_recounted on window_rows (sensor_id, window_start) where recounted;
    end if;
end $$;

-- Looking up the sensor of each new window takes a fifth of the time of a COPY. A writer that has itself copied windows of
-- all those sensors before says so, and the trigger is skipped.
create or replace trigger note_sensors after insert on window_rows referencing new table as inserted
    for each statement when (current_setting('lowwater.sensors_are_known', true) is distinct from 'on')
    execute function note_window_sensors();
