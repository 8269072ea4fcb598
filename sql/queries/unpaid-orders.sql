-- Orders whose time to pay has passed with no payment. 'out_of_bounds' would give those that were paid too late.
select order_id, order_time, user_id, total_amount
from dwd_payment_outer
where payment_id is null and match_status = 'no_partner'
order by order_time;
