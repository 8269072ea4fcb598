create table source_audits (
    address      text primary key,
    attempted_at timestamptz not null,
    failure      text,
    compared_at  timestamptz,
    equal_at     timestamptz,
    differences  bigint not null default 0,
    mended       bigint not null default 0,
    problems     text[] not null default '{}'
);
comment on table source_audits is 'What the last comparison of all stored rows with a source database found, by the reconciler or by lowwater verify --source.';
comment on column source_audits.address is 'The source''s JDBC URL, without its options.';
comment on column source_audits.failure is 'Why the last attempt came to no result. The other columns are then those of an earlier one.';
comment on column source_audits.compared_at is 'When the last comparison that came to a result began.';
comment on column source_audits.equal_at is 'When the last comparison began that left no difference.';
comment on column source_audits.differences is 'The rows that differed, and were not mended.';

select grant_like('watermarks', 'insert', 'source_audits', 'select, insert, update');
select grant_like('watermarks', 'select', 'source_audits', 'select');
