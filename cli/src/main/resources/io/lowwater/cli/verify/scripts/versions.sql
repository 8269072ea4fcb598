-- Of the staged records with one identity, the greatest version. A withdrawal, which has no time, wins a tie.

create temporary table winners as
select distinct on (stream, order_id, id, key) *
from order_records
order by stream, order_id, id, key, kafka_timestamp desc, part desc, kafka_offset desc, record_index desc, ts nulls first;

create index on winners (order_id);
analyze winners;
