-- How long payments take, by method, among those within the join's bounds.
select method,
       count(*) as payments,
       percentile_cont(0.5) within group (order by payment_time - order_time) as median,
       percentile_cont(0.95) within group (order by payment_time - order_time) as p95
from dwd_payment
group by method
order by payments desc;
