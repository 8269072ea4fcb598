-- A small store on PostgreSQL, for docs/shop-tutorial.md. Run this as a superuser in the database "store".

create table customers (id int primary key, email text not null, country text not null);
create table products (sku text primary key, title text not null, category text not null);

create table orders (
    id          int primary key,
    customer_id int not null references customers,
    placed_at   timestamptz not null default now(),
    status      text not null default 'new'
);

create table order_lines (
    order_id int references orders on delete cascade,
    position int,
    sku      text not null references products,
    quantity int not null,
    price    numeric(9, 2) not null,
    primary key (order_id, position)
);

insert into customers values (1, 'one@example.org', 'DE'), (2, 'two@example.org', 'FR');
insert into products values ('tea', 'Green tea', 'food'), ('cup', 'Tea cup', 'kitchen');
insert into orders (id, customer_id) values (1, 1), (2, 2);
insert into order_lines values (1, 1, 'tea', 2, 4.50), (1, 2, 'cup', 1, 12), (2, 1, 'tea', 4, 4.50);

-- The connector and Lowwater's audit both read as this user.
create role store_reader with login replication password 'change-me';
grant select on customers, products, orders, order_lines to store_reader;
create publication lowwater for table customers, products, orders, order_lines;
