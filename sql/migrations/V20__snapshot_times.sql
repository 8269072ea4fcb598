alter table source_tables add column snapshot_at timestamptz;
comment on column source_tables.snapshot_at is 'When a row of a connector''s snapshot was last stored. The audit of the source is due after that.';
