create table countries (code char(3) primary key, name text, outline point);
create table customers (
    id char(36) primary key, email text, segment text, country char(3), tags set('a', 'b c'), visits json, since date,
    foreign key (country) references countries (code)
);
create table products (
    sku varchar(9) primary key, title text, price decimal(9, 2), specs json, thumbnail blob, weight float, volume double,
    shelf_life time, in_stock boolean, flags bit(3), sold bigint unsigned, listed timestamp(3) null, vintage year, gift bit(1), uuid binary(16)
);
create table orders (
    site int, number int, customer_id char(36), state enum('new', 'paid', 'sent'), placed_at timestamp(6) default current_timestamp(6),
    packed_at datetime(6) default '2024-05-01 08:00:00.120034', slot time(1) default '08:30:01.5', note varchar(20) default 'none',
    primary key (site, number), foreign key (customer_id) references customers (id) on delete set null
);
create table order_lines (
    site int, id int, position int, sku varchar(9), quantity int, primary key (site, id, position),
    foreign key (sku) references products (sku), foreign key (site, id) references orders (site, number) on delete cascade
);
insert into countries values ('DE', 'Germany', point(1, 2)), ('FR', 'France', null);
insert into customers with recursive numbers (n) as (select 10 union all select n + 1 from numbers where n < 49)
select concat('00000000-0000-0000-0000-0000000000', n), concat(n, '@example.org'), 'retail', 'DE', 'a,b c', '[1, 2]', '2020-02-29' from numbers;
insert into products values
    ('tea', 'Grüner Tee', 4.50, '{"b": [1, 2.50], "a": null}', x'00ff', 0.1, 1e-7, '100:00:01', true, b'101', 18446744073709551615, '2024-05-01 08:00:00.1', 2024, 1, x'0102'),
    ('cup', 'Cup', 12, '"plain"', '', 250, 0.25, '00:00', false, b'000', 0, '2024-05-01', 1999, 0, null),
    ('pot', null, 30.99, null, null, null, null, null, null, null, null, null, null, null, null);
create user cdc identified by 'change-me';
grant select, reload, show databases, replication slave, replication client on *.* to cdc
