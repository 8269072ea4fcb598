-- Revenue and units for each product, best first.
select sku_id, sum(amount) as revenue, sum(quantity) as units, count(distinct order_id) as orders
from dwd_order_detail
group by sku_id
order by revenue desc nulls last;
