-- The two interval joins. docs/guarantees.md gives the rules that the writers keep.
--
-- A row of a *_rows table is a pair, a record without a partner, or the mark of a withdrawn record (a version and no
-- time). A side's key is its time in epoch milliseconds for a plain record, the greatest bigint for a change-data row,
-- and the least where the side is missing. A version is the Kafka timestamp and position. "due" is set on a record
-- whose null-padded row the DWD topic still awaits. Whoever writes an order's rows first locks its row in *_heads.

create table join_bounds (
    stage       text primary key,
    lower_bound interval not null,
    upper_bound interval not null
);

create table order_detail_heads (
    revision bigint not null,
    order_id text collate "C" primary key
) with (fillfactor = 90);

create table order_detail_rows (
    order_key       bigint not null default 0,
    partner_key     bigint not null default 0,
    order_time      timestamptz,
    line_time       timestamptz,
    due             timestamptz,
    order_id        text collate "C" not null,
    line_id         text collate "C" not null,
    user_id         text,
    total_amount    numeric,
    order_extra     jsonb,
    order_version   bytea,
    sku_id          text,
    quantity        numeric,
    amount          numeric,
    line_extra      jsonb,
    partner_version bytea,
    primary key (order_id, line_id, partner_key, order_key)
);
create index order_detail_rows_due on order_detail_rows (due) where due is not null;

create view dwd_order_detail as
select order_id, order_time, user_id, total_amount, order_extra,
       line_id, line_time, sku_id, quantity, amount, line_extra
from order_detail_rows
where order_time is not null and line_time is not null;

create view dwd_order_detail_outer as
select order_id, order_time, user_id, total_amount, order_extra,
       nullif(line_id, '') as line_id, line_time, sku_id, quantity, amount, line_extra,
       case
           when order_time is not null and line_time is not null then 'matched'
           when exists (select from order_detail_rows other
                        where other.order_id = r.order_id
                          and case when r.order_time is null then other.order_time else other.line_time end is not null)
               then 'out_of_bounds'
           when coalesce(order_time + (select upper_bound from join_bounds where stage = 'lines'),
                         line_time - (select lower_bound from join_bounds where stage = 'lines'))
                < (select min(watermark) from watermarks where stage = 'lines')
               then 'no_partner'
           else 'waiting'
       end as match_status
from order_detail_rows r
where order_time is not null or line_time is not null;

create table payment_heads (
    revision bigint not null,
    order_id text collate "C" primary key
) with (fillfactor = 90);

create table payment_rows (
    order_key       bigint not null default 0,
    partner_key     bigint not null default 0,
    order_time      timestamptz,
    payment_time    timestamptz,
    due             timestamptz,
    order_id        text collate "C" not null,
    payment_id      text collate "C" not null,
    user_id         text,
    total_amount    numeric,
    order_extra     jsonb,
    order_version   bytea,
    method          text,
    quantity        numeric,
    amount          numeric,
    payment_extra   jsonb,
    partner_version bytea,
    primary key (order_id, payment_id, partner_key, order_key)
);
create index payment_rows_due on payment_rows (due) where due is not null;

create view dwd_payment as
select order_id, order_time, user_id, total_amount, order_extra,
       payment_id, payment_time, amount, method, payment_extra
from payment_rows
where order_time is not null and payment_time is not null;

create view dwd_payment_outer as
select order_id, order_time, user_id, total_amount, order_extra,
       nullif(payment_id, '') as payment_id, payment_time, amount, method, payment_extra,
       case
           when order_time is not null and payment_time is not null then 'matched'
           when exists (select from payment_rows other
                        where other.order_id = r.order_id
                          and case when r.order_time is null then other.order_time else other.payment_time end is not null)
               then 'out_of_bounds'
           when coalesce(order_time + (select upper_bound from join_bounds where stage = 'payments'),
                         payment_time - (select lower_bound from join_bounds where stage = 'payments'))
                < (select min(watermark) from watermarks where stage = 'payments')
               then 'no_partner'
           else 'waiting'
       end as match_status
from payment_rows r
where order_time is not null or payment_time is not null;
