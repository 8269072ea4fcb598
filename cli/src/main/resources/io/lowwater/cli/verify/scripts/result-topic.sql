-- How the last message for each key of the topic of windows or of alerts differs from the stored row.

create temporary table compared_${name} as
select id as sensor_id, name, time, stored is not null as stored, ${reach} as reach,
       case when stored is distinct from sent
            then format('%s of %s from %s is %s', name, id, from_millis(time),
                        case when sent is null then 'missing' when stored is null then 'surplus' else 'not the stored row' end)
       end as what
from ${keys}
where time >= ${from} and time < ${to} and (sent is not null or not ${trimmed});
