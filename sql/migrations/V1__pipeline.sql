-- What all three jobs share: the pipeline's identity, how far its topics are read, and refused records.

-- Exact for every year that a record may have, which to_timestamp(millis / 1000.0) is not.
create function from_millis(millis bigint) returns timestamptz
    language sql stable parallel safe
    as $$ select to_timestamp(millis / 1000) + (millis % 1000) * interval '1 millisecond' $$;

create function to_millis(moment timestamptz) returns bigint
    language sql stable parallel safe
    as $$ select round(extract(epoch from moment) * 1000)::bigint $$;

create table pipeline (
    only_row       boolean primary key default true check (only_row),
    id             uuid not null default gen_random_uuid(),
    window_horizon timestamptz,
    order_horizon  timestamptz
);
comment on column pipeline.id is 'Carried by late records and saved state, so that another pipeline''s are told apart.';
comment on column pipeline.window_horizon is 'Windows that start before this are pruned.';
comment on column pipeline.order_horizon is 'Orders that nothing from this time on can pair with are pruned.';
insert into pipeline default values;

-- The lock lasts to the end of the transaction, so no horizon can move under a write.
create function hold_horizons(out windows bigint, out orders bigint)
    language plpgsql
    as $$
begin
    perform pg_advisory_xact_lock_shared('pipeline'::regclass::oid::bigint);
    select to_millis(window_horizon), to_millis(order_horizon) into windows, orders from pipeline;
end $$;

create table pinned_settings (
    key   text primary key,
    value text not null
);
comment on table pinned_settings is 'The settings that the stored rows were computed with.';

create table source_topics (
    generation integer generated always as identity primary key,
    topic      text not null,
    topic_id   text not null,
    created_at timestamptz not null default now(),
    unique (topic, topic_id)
);
comment on table source_topics is 'A re-created topic restarts its offsets, so each Kafka topic id is a generation.';

create table source_progress (
    generation      integer not null references source_topics,
    kafka_partition integer not null,
    first_offset    bigint not null,
    next_offset     bigint not null,
    newest_time     timestamptz,
    accepted        bigint not null default 0,
    skipped         bigint not null default 0,
    refused         bigint not null default 0,
    advanced_at     timestamptz,
    checkpointed_at timestamptz,
    primary key (generation, kafka_partition)
);
comment on table source_progress is 'Every record from first_offset up to next_offset is stored, or on a late topic.';

create table progress_marks (
    generation      integer not null,
    kafka_partition integer not null,
    next_offset     bigint not null,
    records         bigint not null,
    newest_time     timestamptz not null,
    primary key (generation, kafka_partition, next_offset)
);
comment on table progress_marks is 'Past progress. It tells verify what Kafka has removed, and how new that can be.';

create table watermarks (
    stage      text not null check (stage in ('sensors', 'lines', 'payments')),
    task       integer not null,
    watermark  timestamptz not null,
    updated_at timestamptz not null default now(),
    primary key (stage, task)
) with (fillfactor = 20);
comment on table watermarks is 'A stage''s watermark is the least of its tasks''.';

create table dead_letters (
    topic           text not null,
    kafka_partition integer not null,
    kafka_offset    bigint not null,
    record_index    integer not null,
    reason          text not null,
    detail          text not null,
    payload         bytea not null,
    refused_at      timestamptz not null default now(),
    generation      integer not null,
    primary key (generation, kafka_partition, kafka_offset, record_index)
);
