-- What keeps personal data off the topics that the jobs write, and what removes old messages from those topics.

create table pipeline_secret (secret text not null);
comment on table pipeline_secret is 'One random value. It salts the hashes of dropped key fields, and encrypts the other fields of late records.';
insert into pipeline_secret values (encode(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()), 'hex'));
select grant_like('source_rows', 'select', 'pipeline_secret', 'select');

create table topic_cleanup (
    topic          text primary key,
    failure        text,
    generation     integer,
    stored_offsets bigint[],
    stored_at      timestamptz
);
comment on table topic_cleanup is 'Where the reconciler stands in removing old messages from the late and DWD topics.';
comment on column topic_cleanup.stored_offsets is 'For each partition of a late topic, the offset before which every record was stored at the time stored_at.';
select grant_like('source_progress', 'insert', 'topic_cleanup', 'select, insert, update');
select grant_like('source_progress', 'select', 'topic_cleanup', 'select');
