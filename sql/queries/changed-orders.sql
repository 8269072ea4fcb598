-- The order details that have changed or gone since a mark, for loading another table incrementally. First note the
-- result of "select change_mark()", which is the next run's mark. The first run takes 0:
--   psql -v mark=0 -f changed-orders.sql
-- In your copy, delete every row of each order_id that comes, and insert the rows that have a line_id.
select order_id, order_time, user_id, total_amount, order_extra, line_id, line_time, sku_id, quantity, amount, line_extra, updated_at
from dwd_order_detail_changes left join dwd_order_detail using (order_id)
where change_id >= :mark;
