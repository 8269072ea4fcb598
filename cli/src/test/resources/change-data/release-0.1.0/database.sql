SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA released;
CREATE FUNCTION released.from_millis(millis bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$ select to_timestamp(millis / 1000) + (millis % 1000) * interval '1 millisecond' $$;
CREATE FUNCTION released.hold_horizons(OUT windows bigint, OUT orders bigint) RETURNS record
    LANGUAGE plpgsql
    AS $$
begin
    perform pg_advisory_xact_lock_shared('pipeline'::regclass::oid::bigint);
    select to_millis(window_horizon), to_millis(order_horizon) into windows, orders from pipeline;
end $$;
CREATE FUNCTION released.to_millis(moment timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$ select round(extract(epoch from moment) * 1000)::bigint $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE released.dead_letters (
    topic text NOT NULL,
    kafka_partition integer NOT NULL,
    kafka_offset bigint NOT NULL,
    record_index integer NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    payload bytea NOT NULL,
    refused_at timestamp with time zone DEFAULT now() NOT NULL,
    generation integer NOT NULL
);
CREATE TABLE released.order_detail_rows (
    order_key bigint DEFAULT 0 NOT NULL,
    partner_key bigint DEFAULT 0 NOT NULL,
    order_time timestamp with time zone,
    line_time timestamp with time zone,
    due timestamp with time zone,
    order_id text NOT NULL COLLATE pg_catalog."C",
    line_id text NOT NULL COLLATE pg_catalog."C",
    user_id text,
    total_amount numeric,
    order_extra jsonb,
    order_version bytea,
    sku_id text,
    quantity numeric,
    amount numeric,
    line_extra jsonb,
    partner_version bytea
);
CREATE VIEW released.dwd_order_detail AS
 SELECT order_detail_rows.order_id,
    order_detail_rows.order_time,
    order_detail_rows.user_id,
    order_detail_rows.total_amount,
    order_detail_rows.order_extra,
    order_detail_rows.line_id,
    order_detail_rows.line_time,
    order_detail_rows.sku_id,
    order_detail_rows.quantity,
    order_detail_rows.amount,
    order_detail_rows.line_extra
   FROM released.order_detail_rows
  WHERE ((order_detail_rows.order_time IS NOT NULL) AND (order_detail_rows.line_time IS NOT NULL));
CREATE TABLE released.join_bounds (
    stage text NOT NULL,
    lower_bound interval NOT NULL,
    upper_bound interval NOT NULL
);
CREATE TABLE released.watermarks (
    stage text NOT NULL,
    task integer NOT NULL,
    watermark timestamp with time zone NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT watermarks_stage_check CHECK ((stage = ANY (ARRAY['sensors'::text, 'lines'::text, 'payments'::text])))
)
WITH (fillfactor='20');
COMMENT ON TABLE released.watermarks IS 'A stage''s watermark is the least of its tasks''.';
CREATE VIEW released.dwd_order_detail_outer AS
 SELECT r.order_id,
    r.order_time,
    r.user_id,
    r.total_amount,
    r.order_extra,
    NULLIF(r.line_id, ''::text) AS line_id,
    r.line_time,
    r.sku_id,
    r.quantity,
    r.amount,
    r.line_extra,
        CASE
            WHEN ((r.order_time IS NOT NULL) AND (r.line_time IS NOT NULL)) THEN 'matched'::text
            WHEN (EXISTS ( SELECT
               FROM released.order_detail_rows other
              WHERE ((other.order_id = r.order_id) AND (
                    CASE
                        WHEN (r.order_time IS NULL) THEN other.order_time
                        ELSE other.line_time
                    END IS NOT NULL)))) THEN 'out_of_bounds'::text
            WHEN (COALESCE((r.order_time + ( SELECT join_bounds.upper_bound
               FROM released.join_bounds
              WHERE (join_bounds.stage = 'lines'::text))), (r.line_time - ( SELECT join_bounds.lower_bound
               FROM released.join_bounds
              WHERE (join_bounds.stage = 'lines'::text)))) < ( SELECT min(watermarks.watermark) AS min
               FROM released.watermarks
              WHERE (watermarks.stage = 'lines'::text))) THEN 'no_partner'::text
            ELSE 'waiting'::text
        END AS match_status
   FROM released.order_detail_rows r
  WHERE ((r.order_time IS NOT NULL) OR (r.line_time IS NOT NULL));
CREATE TABLE released.payment_rows (
    order_key bigint DEFAULT 0 NOT NULL,
    partner_key bigint DEFAULT 0 NOT NULL,
    order_time timestamp with time zone,
    payment_time timestamp with time zone,
    due timestamp with time zone,
    order_id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    user_id text,
    total_amount numeric,
    order_extra jsonb,
    order_version bytea,
    method text,
    quantity numeric,
    amount numeric,
    payment_extra jsonb,
    partner_version bytea
);
CREATE VIEW released.dwd_payment AS
 SELECT payment_rows.order_id,
    payment_rows.order_time,
    payment_rows.user_id,
    payment_rows.total_amount,
    payment_rows.order_extra,
    payment_rows.payment_id,
    payment_rows.payment_time,
    payment_rows.amount,
    payment_rows.method,
    payment_rows.payment_extra
   FROM released.payment_rows
  WHERE ((payment_rows.order_time IS NOT NULL) AND (payment_rows.payment_time IS NOT NULL));
CREATE VIEW released.dwd_payment_outer AS
 SELECT r.order_id,
    r.order_time,
    r.user_id,
    r.total_amount,
    r.order_extra,
    NULLIF(r.payment_id, ''::text) AS payment_id,
    r.payment_time,
    r.amount,
    r.method,
    r.payment_extra,
        CASE
            WHEN ((r.order_time IS NOT NULL) AND (r.payment_time IS NOT NULL)) THEN 'matched'::text
            WHEN (EXISTS ( SELECT
               FROM released.payment_rows other
              WHERE ((other.order_id = r.order_id) AND (
                    CASE
                        WHEN (r.order_time IS NULL) THEN other.order_time
                        ELSE other.payment_time
                    END IS NOT NULL)))) THEN 'out_of_bounds'::text
            WHEN (COALESCE((r.order_time + ( SELECT join_bounds.upper_bound
               FROM released.join_bounds
              WHERE (join_bounds.stage = 'payments'::text))), (r.payment_time - ( SELECT join_bounds.lower_bound
               FROM released.join_bounds
              WHERE (join_bounds.stage = 'payments'::text)))) < ( SELECT min(watermarks.watermark) AS min
               FROM released.watermarks
              WHERE (watermarks.stage = 'payments'::text))) THEN 'no_partner'::text
            ELSE 'waiting'::text
        END AS match_status
   FROM released.payment_rows r
  WHERE ((r.order_time IS NOT NULL) OR (r.payment_time IS NOT NULL));
CREATE TABLE released.late_readings (
    sensor_id text NOT NULL COLLATE pg_catalog."C",
    ts timestamp with time zone NOT NULL,
    temperature double precision NOT NULL,
    arrived_at timestamp with time zone DEFAULT now() NOT NULL,
    lateness interval,
    kafka_offset bigint NOT NULL,
    generation integer NOT NULL,
    kafka_partition integer NOT NULL,
    record_index integer NOT NULL
);
COMMENT ON COLUMN released.late_readings.lateness IS 'The allowed lateness that would have kept the reading off the late topic.';
CREATE TABLE released.lowwater_migrations (
    installed_rank integer NOT NULL,
    version character varying(50),
    description character varying(200) NOT NULL,
    type character varying(20) NOT NULL,
    script character varying(1000) NOT NULL,
    checksum integer,
    installed_by character varying(100) NOT NULL,
    installed_on timestamp without time zone DEFAULT now() NOT NULL,
    execution_time integer NOT NULL,
    success boolean NOT NULL
);
CREATE TABLE released.order_detail_heads (
    revision bigint NOT NULL,
    order_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='90');
CREATE TABLE released.payment_heads (
    revision bigint NOT NULL,
    order_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='90');
CREATE TABLE released.pinned_settings (
    key text NOT NULL,
    value text NOT NULL
);
COMMENT ON TABLE released.pinned_settings IS 'The settings that the stored rows were computed with.';
CREATE TABLE released.pipeline (
    only_row boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    window_horizon timestamp with time zone,
    order_horizon timestamp with time zone,
    CONSTRAINT pipeline_only_row_check CHECK (only_row)
);
COMMENT ON COLUMN released.pipeline.id IS 'Carried by late records and saved state, so that another pipeline''s are told apart.';
COMMENT ON COLUMN released.pipeline.window_horizon IS 'Windows that start before this are pruned.';
COMMENT ON COLUMN released.pipeline.order_horizon IS 'Orders that nothing from this time on can pair with are pruned.';
CREATE TABLE released.progress_marks (
    generation integer NOT NULL,
    kafka_partition integer NOT NULL,
    next_offset bigint NOT NULL,
    records bigint NOT NULL,
    newest_time timestamp with time zone NOT NULL
);
COMMENT ON TABLE released.progress_marks IS 'Past progress. It tells verify what Kafka has removed, and how new that can be.';
CREATE TABLE released.window_rows (
    window_start timestamp with time zone NOT NULL,
    window_end timestamp with time zone NOT NULL,
    min_temperature double precision NOT NULL,
    min_at timestamp with time zone NOT NULL,
    max_temperature double precision NOT NULL,
    sum_temperature double precision DEFAULT 0 NOT NULL,
    latest_temperature double precision,
    latest_at timestamp with time zone,
    readings bigint NOT NULL,
    reconciled_readings bigint DEFAULT 0 NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    source bigint DEFAULT 0 NOT NULL,
    last_offset bigint DEFAULT '-1'::integer NOT NULL,
    last_index integer DEFAULT 0 NOT NULL,
    sensor_id text NOT NULL COLLATE pg_catalog."C",
    parts bytea,
    CONSTRAINT window_rows_readings_check CHECK ((readings > 0))
)
WITH (fillfactor='85');
COMMENT ON COLUMN released.window_rows.source IS 'The generation times 2^32, plus the Kafka partition, of the readings.';
COMMENT ON COLUMN released.window_rows.last_offset IS 'The sensors job covers the source up to here; late_readings adds the rest.';
COMMENT ON COLUMN released.window_rows.parts IS 'The figures of each source, if there are several.';
CREATE VIEW released.sensor_latest AS
 WITH RECURSIVE newest AS (
        ( SELECT window_rows.sensor_id,
            window_rows.latest_at,
            window_rows.latest_temperature
           FROM released.window_rows
          ORDER BY window_rows.sensor_id DESC, window_rows.window_start DESC
         LIMIT 1)
        UNION ALL
         SELECT next.sensor_id,
            next.latest_at,
            next.latest_temperature
           FROM newest newest_1,
            LATERAL ( SELECT window_rows.sensor_id,
                    window_rows.latest_at,
                    window_rows.latest_temperature
                   FROM released.window_rows
                  WHERE (window_rows.sensor_id < newest_1.sensor_id)
                  ORDER BY window_rows.sensor_id DESC, window_rows.window_start DESC
                 LIMIT 1) next
        )
 SELECT newest.sensor_id,
    newest.latest_at AS ts,
    newest.latest_temperature AS temperature,
    (now() - newest.latest_at) AS silent_for
   FROM newest;
CREATE VIEW released.sensor_windows AS
 SELECT window_rows.sensor_id,
    window_rows.window_start,
    window_rows.window_end,
    window_rows.min_temperature,
    window_rows.min_at,
    window_rows.max_temperature,
    (window_rows.sum_temperature / (window_rows.readings)::double precision) AS avg_temperature,
    window_rows.readings,
    window_rows.reconciled_readings,
        CASE
            WHEN (window_rows.reconciled_readings > 0) THEN 'reconciled'::text
            WHEN (window_rows.window_end <= ( SELECT (min(watermarks.watermark) + '00:00:00.001'::interval)
               FROM released.watermarks
              WHERE (watermarks.stage = 'sensors'::text))) THEN 'closed'::text
            ELSE 'open'::text
        END AS status,
    window_rows.updated_at,
    window_rows.latest_temperature,
    window_rows.latest_at
   FROM released.window_rows;
CREATE TABLE released.source_progress (
    generation integer NOT NULL,
    kafka_partition integer NOT NULL,
    first_offset bigint NOT NULL,
    next_offset bigint NOT NULL,
    newest_time timestamp with time zone,
    accepted bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    refused bigint DEFAULT 0 NOT NULL,
    advanced_at timestamp with time zone,
    checkpointed_at timestamp with time zone
);
COMMENT ON TABLE released.source_progress IS 'Every record from first_offset up to next_offset is stored, or on a late topic.';
CREATE TABLE released.source_topics (
    generation integer NOT NULL,
    topic text NOT NULL,
    topic_id text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
COMMENT ON TABLE released.source_topics IS 'A re-created topic restarts its offsets, so each Kafka topic id is a generation.';
ALTER TABLE released.source_topics ALTER COLUMN generation ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME released.source_topics_generation_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO released.join_bounds VALUES
	('lines', '-00:00:05', '00:00:05'),
	('payments', '-00:00:05', '00:15:00');
INSERT INTO released.lowwater_migrations VALUES
	(0, NULL, '<< Flyway Schema Creation >>', 'SCHEMA', '"released"', NULL, 'lowwater', '2026-12-26 11:30:53.830707', 0, true),
	(1, '1', 'pipeline', 'SQL', 'V1__pipeline.sql', 623331118, 'lowwater', '2026-12-26 11:30:53.902981', 44, true),
	(2, '2', 'sensors', 'SQL', 'V2__sensors.sql', 1715943137, 'lowwater', '2026-12-26 11:30:53.989713', 21, true),
	(3, '3', 'orders', 'SQL', 'V3__orders.sql', 1532603616, 'lowwater', '2026-12-26 11:30:54.027577', 40, true);
INSERT INTO released.order_detail_heads VALUES
	(1472119332041581183, '1'),
	(6031094129150142016, '2'),
	(8863808303859848781, '3'),
	(3822566464952285191, '9'),
	(5322397109416640905, 'A+k=');
INSERT INTO released.order_detail_rows VALUES
	(9223372036854775807, 9223372036854775807, '2024-05-01 10:00:00+00', '2024-05-01 10:00:00+00', NULL, '1', '10', NULL, 10, '{"note": "long"}', '\x000001a2b21e31f50000000200000000000000000000000000000000', NULL, NULL, 5, NULL, '\x000001a2b21e31f80000000200000000000000000000000300000000'),
	(9223372036854775807, 9223372036854775807, '2024-05-01 10:00:00+00', '2024-05-01 10:00:00+00', NULL, '1', '11', NULL, 10, '{"note": "long"}', '\x000001a2b21e31f50000000200000000000000000000000000000000', NULL, NULL, 5, NULL, '\x000001a2b21e31f90000000200000000000000000000000400000000'),
	(9223372036854775807, 9223372036854775807, '2024-05-01 10:00:00+00', '2024-05-01 10:00:00+00', NULL, '2', '20', NULL, 10, NULL, '\x000001a2b21e31f60000000200000000000000000000000100000000', NULL, NULL, 5, NULL, '\x000001a2b21e31fa0000000200000000000000000000000500000000'),
	(9223372036854775807, 9223372036854775807, '2024-05-01 10:00:00+00', '2024-05-01 10:00:00+00', NULL, '2', '30', NULL, 10, NULL, '\x000001a2b21e31f60000000200000000000000000000000100000000', NULL, NULL, 5, NULL, '\x000001a2b21e31fb0000000200000000000000000000000600000000'),
	(9223372036854775807, 9223372036854775807, '2024-05-01 10:00:00+00', '2024-05-01 10:00:00+00', NULL, '3', '30', NULL, 10, NULL, '\x000001a2b21e31f70000000200000000000000000000000200000000', NULL, NULL, 5, NULL, '\x000001a2b21e31fc0000000200000000000000000000000700000000'),
	(9223372036854775807, 9223372036854775807, '2024-05-02 10:00:00+00', '2024-05-02 10:00:00+00', NULL, '9', '90', NULL, 10, NULL, '\x000001a2b21e31fe0000000200000000000000000000000900000000', NULL, NULL, 5, NULL, '\x000001a2b21e31ff0000000200000000000000000000000a00000000'),
	(9223372036854775807, -9223372036854775808, '2024-03-14 08:00:00+00', NULL, NULL, 'A+k=', '', 'Bw==', NULL, NULL, '\x000001a2b21e31fd0000000200000000000000000000000800000000', NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.payment_heads VALUES
	(1165060715199252306, '1'),
	(8978439555653269351, '2'),
	(685932550288261318, '3'),
	(8584904770954718050, '9'),
	(2491651356361669782, 'A+k=');
INSERT INTO released.payment_rows VALUES
	(9223372036854775807, -9223372036854775808, '2024-05-01 10:00:00+00', NULL, NULL, '1', '', NULL, 10, '{"note": "long"}', '\x000001a2b21e31f50000000200000000000000000000000000000000', NULL, NULL, NULL, NULL, NULL),
	(9223372036854775807, -9223372036854775808, '2024-05-01 10:00:00+00', NULL, NULL, '2', '', NULL, 10, NULL, '\x000001a2b21e31f60000000200000000000000000000000100000000', NULL, NULL, NULL, NULL, NULL),
	(9223372036854775807, -9223372036854775808, '2024-05-01 10:00:00+00', NULL, NULL, '3', '', NULL, 10, NULL, '\x000001a2b21e31f70000000200000000000000000000000200000000', NULL, NULL, NULL, NULL, NULL),
	(9223372036854775807, -9223372036854775808, '2024-05-02 10:00:00+00', NULL, NULL, '9', '', NULL, 10, NULL, '\x000001a2b21e31fe0000000200000000000000000000000900000000', NULL, NULL, NULL, NULL, NULL),
	(9223372036854775807, -9223372036854775808, '2024-03-14 08:00:00+00', NULL, NULL, 'A+k=', '', 'Bw==', NULL, NULL, '\x000001a2b21e31fd0000000200000000000000000000000800000000', NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.pinned_settings VALUES
	('sensors.time', 'event'),
	('sensors.window.offset', '0s'),
	('sensors.window.size', '15s'),
	('sensors.window.slide', '15s'),
	('orders.lines.lower', '-5s'),
	('orders.lines.upper', '5s'),
	('orders.payments.lower', '-5s'),
	('orders.payments.upper', '15min');
INSERT INTO released.pipeline VALUES
	(true, '9fa166c3-9111-46f0-8072-02aba2cb14b1', NULL, NULL);
INSERT INTO released.progress_marks VALUES
	(2, 0, 11, 11, '2024-05-02 10:00:00+00'),
	(2, 0, 13, 13, '2024-05-02 10:00:00+00');
INSERT INTO released.source_progress VALUES
	(4, 0, 0, 0, NULL, 0, 0, 0, NULL, '2026-12-26 11:31:00.416438+00'),
	(3, 0, 0, 0, NULL, 0, 0, 0, NULL, '2026-12-26 11:31:00.418863+00'),
	(2, 0, 0, 13, '2024-05-02 10:00:00+00', 13, 0, 0, '2026-12-26 11:31:00.76207+00', '2026-12-26 11:31:01.147889+00');
INSERT INTO released.source_topics OVERRIDING SYSTEM VALUE VALUES
	(1, 'released-sensors-topic', 'H-Wt25qFSWanPYKc_Mgcqg', '2026-12-26 11:30:55.521314+00'),
	(2, 'released-cdc', 'DwK7K4aAS2WYwWJrI6PcpQ', '2026-12-26 11:30:55.544194+00'),
	(3, 'released-sensors-late-topic', 'Em23PI5mRKyo0EBpbuErfw', '2026-12-26 11:30:55.567068+00'),
	(4, 'released-orders-late-topic', 'QEKtthvUTN-MvHPPd0xa5Q', '2026-12-26 11:30:55.639895+00');
INSERT INTO released.watermarks VALUES
	('payments', 0, '2024-05-02 09:59:57.999+00', '2026-12-26 11:30:59.544396+00'),
	('lines', 0, '2024-05-02 09:59:57.999+00', '2026-12-26 11:30:59.589626+00');
SELECT pg_catalog.setval('released.source_topics_generation_seq', 4, true);
ALTER TABLE ONLY released.dead_letters
    ADD CONSTRAINT dead_letters_pkey PRIMARY KEY (generation, kafka_partition, kafka_offset, record_index);
ALTER TABLE ONLY released.join_bounds
    ADD CONSTRAINT join_bounds_pkey PRIMARY KEY (stage);
ALTER TABLE ONLY released.late_readings
    ADD CONSTRAINT late_readings_pkey PRIMARY KEY (sensor_id, ts, generation, kafka_partition, kafka_offset, record_index);
ALTER TABLE ONLY released.lowwater_migrations
    ADD CONSTRAINT lowwater_migrations_pk PRIMARY KEY (installed_rank);
ALTER TABLE ONLY released.order_detail_heads
    ADD CONSTRAINT order_detail_heads_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.order_detail_rows
    ADD CONSTRAINT order_detail_rows_pkey PRIMARY KEY (order_id, line_id, partner_key, order_key);
ALTER TABLE ONLY released.payment_heads
    ADD CONSTRAINT payment_heads_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.payment_rows
    ADD CONSTRAINT payment_rows_pkey PRIMARY KEY (order_id, payment_id, partner_key, order_key);
ALTER TABLE ONLY released.pinned_settings
    ADD CONSTRAINT pinned_settings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY released.pipeline
    ADD CONSTRAINT pipeline_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.progress_marks
    ADD CONSTRAINT progress_marks_pkey PRIMARY KEY (generation, kafka_partition, next_offset);
ALTER TABLE ONLY released.source_progress
    ADD CONSTRAINT source_progress_pkey PRIMARY KEY (generation, kafka_partition);
ALTER TABLE ONLY released.source_topics
    ADD CONSTRAINT source_topics_pkey PRIMARY KEY (generation);
ALTER TABLE ONLY released.source_topics
    ADD CONSTRAINT source_topics_topic_topic_id_key UNIQUE (topic, topic_id);
ALTER TABLE ONLY released.watermarks
    ADD CONSTRAINT watermarks_pkey PRIMARY KEY (stage, task);
ALTER TABLE ONLY released.window_rows
    ADD CONSTRAINT window_rows_pkey PRIMARY KEY (sensor_id, window_start);
CREATE INDEX lowwater_migrations_s_idx ON released.lowwater_migrations USING btree (success);
CREATE INDEX order_detail_rows_due ON released.order_detail_rows USING btree (due) WHERE (due IS NOT NULL);
CREATE INDEX payment_rows_due ON released.payment_rows USING btree (due) WHERE (due IS NOT NULL);
CREATE INDEX window_rows_time ON released.window_rows USING brin (window_start) WITH (autosummarize='on');
ALTER TABLE ONLY released.source_progress
    ADD CONSTRAINT source_progress_generation_fkey FOREIGN KEY (generation) REFERENCES released.source_topics(generation);
