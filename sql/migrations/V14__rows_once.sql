-- The DWD layer stores each row once, in a table for its stream, and its joins are views. `lowwater init` makes those tables and views
-- from the settings. It also moves what earlier releases stored into them, and then drops the tables of V3, V5 and V9 that held it.

create table stream_layouts (
    stream          text primary key,
    definition      text not null,
    identity        text not null,
    source_tables   text not null,
    kept            text[],
    dropped         text[] not null,
    left_fields_out boolean not null,
    key_columns     text[],
    earlier_keys    text[] not null default '{}',
    fill_cursor     text[],
    filled_rows     bigint not null default 0,
    rekeying        boolean not null default false,
    exceeds_keep    boolean not null default false,
    unread_since    timestamptz
);
comment on table stream_layouts is 'The streams and dimensions with which the orders job was last submitted.';
comment on column stream_layouts.definition is 'What decides the columns of a stored row. When it changes, the rows are filled again from their own fields.';
comment on column stream_layouts.identity is 'What the settings say of how a row is identified.';
comment on column stream_layouts.kept is 'The only fields that are stored. Null for all.';
comment on column stream_layouts.left_fields_out is 'Whether keep or drop has ever applied, so that a row_key may be a hash.';
comment on column stream_layouts.key_columns is 'The primary key that the row_key of a source row is made of. Null until a change names one.';
comment on column stream_layouts.earlier_keys is 'The primary keys that the stream had before, each as its columns between commas.';
comment on column stream_layouts.fill_cursor is 'Set during a fill: the primary key of the last row that is done, or empty at the start.';
comment on column stream_layouts.rekeying is 'Whether the fill changes the rows'' keys, so that no change can be applied until it has ended.';
comment on column stream_layouts.exceeds_keep is 'Whether rows hold fields that keep no longer lists.';
comment on column stream_layouts.unread_since is 'Set when the settings gain a table or a field that was never stored, until a repair or a snapshot has brought it.';

create table join_layouts (
    join_name     text primary key,
    definition    text not null,
    fill_cursor   text collate "C",
    filled_keys   bigint not null default 0,
    marks_changes boolean not null default false,
    stale_since   timestamptz
);
comment on table join_layouts is 'The joins with which the orders job was last submitted.';
comment on column join_layouts.fill_cursor is 'Set while the topic is published again: the last join key that is done, or empty at the start.';
comment on column join_layouts.marks_changes is 'Whether the views have changed too, so that each key gets a new change_id.';
comment on column join_layouts.stale_since is 'Set when a join comes back after it was removed, since its topic may have rows that are gone.';

create table departures (
    is_left   boolean not null,
    settled   boolean not null default false,
    join_name text not null,
    join_key  text collate "C" not null,
    token     text not null
);
create index on departures (join_name, join_key);
comment on table departures is 'Rows that have left a join key, and whose messages on the DWD topic may still need tombstones.';

select grant_like('watermarks', 'insert', name::regclass, 'select, insert, update, delete')
from unnest(array['stream_layouts', 'join_layouts', 'departures']) as name;
select grant_like('watermarks', 'select', name::regclass, 'select') from unnest(array['stream_layouts', 'join_layouts']) as name;
select grant_like('watermarks', 'insert', 'dead_letters', 'select, delete');
