-- Which changes make each of one stream's rows. That is its last change and, if that is partial, the earlier ones that it builds on.

create temporary table ${name}_last as
with ends as (
    select distinct on (row_key, source_table) *
    from (select row_key, source_table, rank, first_id, second_id, ctid as entry, false as has_left from change_log where stream = '${stream}'
          union all
          -- An update of the primary key also ends the row under its former key.
          select former_key, source_table, rank, '', '', ctid, true from change_log where stream = '${stream}' and former_key is not null) changes
    order by row_key, source_table, rank desc
)
select row_key, entry, has_left
from ends e
-- The row has gone on in another table, as after a rename, or a tombstone without a table has deleted it.
where not ${has_changes}
   or not exists (select from change_log later
                  where (later.stream, later.row_key) = ('${stream}', e.row_key) and later.rank > e.rank and later.source_table <> e.source_table
                    and ('' in (later.source_table, e.source_table) or (later.first_id <> '' and (later.first_id, later.second_id) = (e.first_id, e.second_id))))
union
-- Any version that is still on its way may be on a DWD topic by now.
select row_key, ctid, false from change_log where stream = '${stream}' and pending;

create temporary table ${name}_histories as
with recursive chain as (
    select row_number() over () as number, row_key as last_key, has_left, 0 as depth, entry from ${name}_last
    union all
    select number, last_key, has_left, depth + 1, earlier.entry
    from chain join change_log c on c.ctid = chain.entry,
         lateral (select entry
                  from unnest(array[c.former_key, c.row_key]) with ordinality as candidate (row_key, preference),
                       lateral (select p.ctid as entry from change_log p
                                where (p.stream, p.row_key) = (c.stream, candidate.row_key) and p.rank < c.rank
                                  and (p.source_table in (c.source_table, '') or (p.first_id <> '' and (p.first_id, p.second_id) = (c.first_id, c.second_id)))
                                order by p.rank desc limit 1) newest
                  order by preference limit 1) earlier
    where not has_left and c.effect in ('MERGE', 'COMPLETE', 'REPLACE_KNOWN')
)
select * from chain;

analyze ${name}_histories;

create temporary table ${name}_expected (like ${table} including defaults);
