-- One full outer join of the stored rows, and the keys at which each of the join's views differs from it.

create temporary table ${name}_joined as
select case when not starts_with(join_key, chr(1)) then join_key end as shown_key, digest, wide_digest, is_pair,
       case when is_pair then 'matched' when bool_or(has_left) over same_key and bool_or(has_right) over same_key then 'out_of_bounds'
            else 'no_partner' end as match_status, in_range
from (select coalesce(l.${left_key}, r.${right_key}) as join_key, l.row_key is not null as has_left, r.row_key is not null as has_right,
             l.row_key is not null and r.row_key is not null as is_pair,
             hashtextextended(row(${expected})::text, 0) as digest, hashtextextended(row(${expected_wide})::text, 0) as wide_digest,
             ${expected_in_range} as in_range
      from ${full_join} ${lookups}) joined
window same_key as (partition by join_key);

create temporary table ${name}_view_differences as
with both_sides (relation, shown_key, weight) as (
    select '${relation}', shown_key, digest::numeric from ${name}_joined where is_pair and in_range
    union all
    select '${relation}_wide', shown_key, wide_digest from ${name}_joined where is_pair and in_range
    union all
    select '${relation}_outer', shown_key, hashtextextended(match_status, digest) from ${name}_joined where in_range
    union all
    select '${relation}', ${key}, -hashtextextended(row(${shown})::text, 0)::numeric from ${relation} v where ${is_compared}
    union all
    select '${relation}_wide', ${key}, -hashtextextended(row(${shown_wide})::text, 0)::numeric from ${relation}_wide v where ${is_compared}
    union all
    select '${relation}_outer', ${key}, -hashtextextended(replace(match_status, 'waiting', 'no_partner'), hashtextextended(row(${shown})::text, 0))::numeric
    from ${relation}_outer v where ${is_compared}
)
select relation, format('${key} %s does not have the rows that the join of the stored rows gives', coalesce(shown_key, 'null')) as what
from both_sides
group by relation, shown_key
having sum(weight) <> 0;
