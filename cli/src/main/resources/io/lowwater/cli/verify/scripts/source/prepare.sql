-- What lasts from one round of a comparison with the source to the next.

-- A suspect has differed in every round. Its signature sums up its rows on both sides, which have stood still since "since".
create temporary table suspects (relation text, order_id text collate "C", signature numeric, since bigint);

create temporary table differences (relation text, order_id text collate "C", what text);

-- Connectors send a number as text, or a boolean as 0 and 1, depending on their settings.
create function pg_temp.as_number(value jsonb) returns numeric language sql immutable as $$
    select case
        when value #>> '{}' in ('true', 't') then 1
        when value #>> '{}' in ('false', 'f') then 0
        when value #>> '{}' ~ '^-?\d{1,200}(\.\d{1,200})?([eE][-+]?\d{1,3})?$' then (value #>> '{}')::numeric
    end
$$;

-- The answer is null where it cannot be known: the field is not stored, or is stored in an encoding such as base64.
create function pg_temp.is_same(source jsonb, stored jsonb) returns boolean language sql immutable as $$
    select case
        when stored is null then nullif(source = 'null', false)
        when source = stored or source #>> '{}' = stored #>> '{}' then true
        when source = 'null' or stored = 'null' then false
        when jsonb_typeof(stored) in ('object', 'array') then null
        when jsonb_typeof(source) = 'string' then false
        else pg_temp.as_number(source) = pg_temp.as_number(stored)
    end
$$;
