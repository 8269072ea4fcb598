-- What every join needs, declared or built-in. `lowwater init` makes the rest from the settings: the tables of declared
-- joins and of dimensions, typed columns, and all views.

alter table watermarks drop constraint watermarks_stage_check;

create table dwd_layout (
    relation       text primary key,
    definition     text not null,
    unfilled_since timestamptz
);
comment on table dwd_layout is 'The joins and dimensions with which a job was last submitted.';
comment on column dwd_layout.unfilled_since is 'Set when one is added or changed after its topics had been read, until verify --repair has filled it.';
insert into dwd_layout values ('dwd_order_detail', ''), ('dwd_payment', '');
select grant_like('order_detail_rows', 'insert', 'dwd_layout', 'select, insert, update, delete');
select grant_like('watermarks', 'select', 'dwd_layout', 'select');

create function current_change_id() returns bigint
    language sql stable
    as $$ select pg_current_xact_id()::text::bigint $$;

create function change_mark() returns bigint
    language sql stable
    as $$ select pg_snapshot_xmin(pg_current_snapshot())::text::bigint $$;
comment on function change_mark is 'Whatever has not committed yet will have a change_id of at least this.';

-- A default that is the same for all rows does not rewrite a table.
alter table order_detail_heads add column change_id bigint not null default 0;
alter table order_detail_heads alter column change_id set default current_change_id();
alter table payment_heads add column change_id bigint not null default 0;
alter table payment_heads alter column change_id set default current_change_id();
alter table order_detail_rows add column updated_at timestamptz not null default now();
alter table payment_rows add column updated_at timestamptz not null default now();

create index order_detail_heads_change_id on order_detail_heads (change_id);
create index payment_heads_change_id on payment_heads (change_id);
create index order_detail_rows_order_time on order_detail_rows (order_time);
create index order_detail_rows_line_time on order_detail_rows (line_time);
create index payment_rows_order_time on payment_rows (order_time);
create index payment_rows_payment_time on payment_rows (payment_time);
