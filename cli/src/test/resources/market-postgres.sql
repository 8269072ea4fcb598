create type state as enum ('new', 'paid', 'sent');
create table countries (code char(3) primary key, name text, outline point);
create table customers (id uuid primary key, email text, segment text, country char(3) references countries, tags text[], visits int[], moods state[], since date);
create table products (
    sku varchar(9) primary key, title text, price numeric(9, 2), specs jsonb, thumbnail bytea, weight real, volume float8,
    shelf_life interval, in_stock boolean, flags bit(3), ratio numeric, listed timestamptz(3), opens timetz
);
create table orders (
    site int, number int, customer_id uuid references customers on delete set null, state state, placed_at timestamptz default clock_timestamp(),
    packed_at timestamp default '2024-05-01 08:00:00.120034', slot time default '08:30:01.5', note text default 'none', primary key (site, number)
);
create table order_lines (
    site int, id int, position int, sku varchar(9) references products, quantity int, doubled int generated always as (2 * quantity) stored,
    primary key (site, id, position), foreign key (site, id) references orders on delete cascade
);
alter table customers replica identity full;
insert into countries values ('DE', 'Germany', '(1,2)'), ('FR', 'France', null);
insert into customers
select ('00000000-0000-0000-0000-0000000000' || n)::uuid, n || '@example.org', 'retail', 'DE', '{a,"b c",NULL}', '{1,2}', '{new,sent}', '2020-02-29' from generate_series(10, 49) n;
insert into products values
    ('tea', 'Grüner Tee', 4.50, '{"b": [1, 2.50], "a": null}', '\x00ff', 0.1, 1e-7, '1 year 2 days 03:00:00.5', true, '101', 1.230, '2024-05-01 08:00:00.1Z', '08:00+02'),
    ('cup', 'Cup', 12, '"plain"', '', 250, 0.25, '0', false, '000', 1e20, 'infinity', null),
    ('pot', null, 30.99, null, null, null, null, null, null, null, null, null, null);
create role cdc with login replication password 'change-me';
grant select on all tables in schema public to cdc
