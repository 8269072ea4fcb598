-- A small shop on MySQL, and what Debezium or Maxwell needs to follow it. Run this as root in the database "shop".

create table orders (
    order_id     decimal(12) primary key,
    ts           datetime(3) not null,
    user_id      varchar(40) not null,
    total_amount decimal(12, 2) not null,
    status       varchar(20) not null,
    deliver_on   date,
    address      json,
    note         text
);

create table order_lines (
    line_id   bigint primary key,
    order_id  bigint not null,
    ts        datetime(3) not null,
    sku_id    varchar(40) not null,
    quantity  decimal(9, 3) not null,
    amount    decimal(12, 2) not null,
    packed_at datetime(3)
);

create table payments (
    payment_id bigint primary key,
    order_id   bigint not null,
    ts         datetime(3) not null,
    amount     decimal(12, 2) not null,
    method     varchar(20) not null,
    fee        decimal(8, 4) default 0.3
);

create user cdc identified by 'change-me';
grant select, reload, show databases, replication slave, replication client on *.* to cdc;

-- Maxwell keeps its position in a database of its own. Debezium does not need this.
grant all on maxwell.* to cdc;
