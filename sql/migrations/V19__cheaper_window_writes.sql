-- For every reading that it keeps, the sensors job asks whether its windows are recounted. Few are, so this index is small.
create index window_rows_recounted on window_rows (sensor_id, window_start) where recounted;

-- Looking up the sensor of each new window takes a fifth of the time of a COPY. A writer that has itself copied windows of
-- all those sensors before says so, and is spared that.
create or replace trigger note_sensors after insert on window_rows referencing new table as inserted
    for each statement when (current_setting('lowwater.sensors_are_known', true) is distinct from 'on')
    execute function note_window_sensors();
