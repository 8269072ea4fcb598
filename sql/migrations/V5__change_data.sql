-- Change data: the rows of the source database by their own keys. docs/guarantees.md gives the rules that the writers keep.

-- Gives privileges on a new relation to every role that has one on an older relation, so that an upgrade needs no grant.
create function grant_like(model regclass, held text, relation regclass, privileges text) returns void
    language plpgsql
    as $$
declare
    grantee oid;
begin
    for grantee in select acl.grantee from pg_class, aclexplode(relacl) acl
                   where pg_class.oid = model and acl.privilege_type = upper(held) and acl.grantee <> relowner
    loop
        execute format('grant %s on %s to %s', privileges, relation,
                       case when grantee = 0 then 'public' else grantee::regrole::text end);
    end loop;
end $$;

create table source_rows (
    kafka_timestamp bigint not null,
    kafka_offset    bigint not null,
    source_time     bigint not null,
    source_position bigint not null,
    record_key      bigint,
    generation      integer not null,
    kafka_partition integer not null,
    record_index    integer not null,
    leaves_out      boolean not null,
    state           text not null,
    stream          text collate "C" not null,
    row_key         text collate "C" not null,
    source_table    text collate "C" not null,
    order_id        text collate "C",
    record_id       text collate "C",
    image           bytea,
    primary key (row_key, stream, source_table)
);
create index source_rows_leaving_out on source_rows (stream) where leaves_out;
comment on table source_rows is 'The last change of each row of the source, with the ids under which the joins have the row.';
comment on column source_rows.image is 'The decoded columns as JSON, into which a partial update is merged.';
comment on column source_rows.leaves_out is 'Whether the row is live, and lacks a field that is too large to carry along.';

create table source_floors (
    stream          text not null,
    source_table    text not null,
    is_only_table   boolean not null,
    is_truncate     boolean not null,
    kafka_timestamp bigint not null,
    generation      integer not null,
    kafka_partition integer not null,
    kafka_offset    bigint not null,
    record_index    integer not null,
    source_time     bigint not null,
    source_position bigint not null,
    primary key (stream, source_table, is_truncate)
);
comment on table source_floors is 'The last truncate of each table, and the last withdraw --not-seen-since of each stream.';

create table source_keys (
    stream      text not null,
    key_columns text[] not null,
    primary key (stream, key_columns)
);
comment on table source_keys is 'Every primary key that a stream has had.';

create table unadopted_orders (
    stream      text not null,
    key_columns text[] not null,
    order_id    text not null,
    n           bigint generated always as identity primary key
);
comment on table unadopted_orders is 'Orders whose stored records have yet to get source rows under a key.';

create table source_tables (
    source        bigint not null,
    database_name text not null,
    schema_name   text not null,
    table_name    text not null,
    outcome       text not null,
    records       bigint not null,
    last_offset   bigint not null,
    primary key (source, database_name, schema_name, table_name, outcome)
) with (fillfactor = 50);
comment on table source_tables is 'How many records of each table were read, refused or skipped, by Kafka partition.';

select grant_like('order_detail_rows', 'insert', relation::regclass, privileges)
from (values ('source_rows', 'select, insert, update, delete'),
             ('source_floors', 'select, insert, delete'),
             ('source_keys', 'select, insert'),
             ('unadopted_orders', 'select, insert, delete'),
             ('source_tables', 'select, insert, update')) as needed (relation, privileges);
