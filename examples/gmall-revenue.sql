-- Revenue by minute and province, for a pipeline with the settings of gmall.yaml.
select date_trunc('minute', order_time) as minute, province_name, count(distinct order_id) as orders, sum(amount) as revenue
from dwd_order_detail_wide
group by 1, 2
order by 1, 2;
