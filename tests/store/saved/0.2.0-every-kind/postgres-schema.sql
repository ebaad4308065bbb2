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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.chunks (
    blob_id text NOT NULL,
    number integer NOT NULL,
    content bytea NOT NULL
);
ALTER TABLE ONLY public.chunks ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE public.datasets (
    serial bigint NOT NULL,
    id text NOT NULL,
    listed boolean NOT NULL,
    size bigint NOT NULL,
    checksum bigint NOT NULL,
    document_checksum bigint NOT NULL,
    document bytea NOT NULL
);
CREATE SEQUENCE public.datasets_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.datasets_serial_seq OWNED BY public.datasets.serial;
CREATE TABLE public.events (
    job_serial bigint NOT NULL,
    number integer NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.holds (
    job_id text NOT NULL,
    dataset_id text NOT NULL,
    inline boolean NOT NULL
);
CREATE TABLE public.jobs (
    serial bigint NOT NULL,
    id text NOT NULL,
    state text NOT NULL,
    progress double precision NOT NULL,
    attempt integer NOT NULL,
    crashes integer NOT NULL,
    last_event integer NOT NULL,
    lease_ends double precision,
    time_limit double precision NOT NULL,
    created_at text NOT NULL,
    started_at text,
    finished_at text,
    model_id text,
    error bytea,
    request bytea,
    small boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.jobs_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_serial_seq OWNED BY public.jobs.serial;
CREATE TABLE public.loose_blobs (
    id text NOT NULL,
    expires_at double precision NOT NULL
);
CREATE TABLE public.marginline_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.model_changes (
    serial bigint NOT NULL,
    deleted_id text
);
CREATE SEQUENCE public.model_changes_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.model_changes_serial_seq OWNED BY public.model_changes.serial;
CREATE TABLE public.models (
    serial bigint NOT NULL,
    id text NOT NULL,
    name_key text,
    kind_key text,
    size bigint NOT NULL,
    checksum bigint NOT NULL,
    document_checksum bigint NOT NULL,
    document bytea NOT NULL
);
CREATE SEQUENCE public.models_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.models_serial_seq OWNED BY public.models.serial;
CREATE TABLE public.pins (
    name_key text NOT NULL,
    name text NOT NULL,
    model_id text NOT NULL
);
ALTER TABLE ONLY public.datasets ALTER COLUMN serial SET DEFAULT nextval('public.datasets_serial_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN serial SET DEFAULT nextval('public.jobs_serial_seq'::regclass);
ALTER TABLE ONLY public.model_changes ALTER COLUMN serial SET DEFAULT nextval('public.model_changes_serial_seq'::regclass);
ALTER TABLE ONLY public.models ALTER COLUMN serial SET DEFAULT nextval('public.models_serial_seq'::regclass);
ALTER TABLE ONLY public.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (blob_id, number);
ALTER TABLE ONLY public.datasets
    ADD CONSTRAINT datasets_id_key UNIQUE (id);
ALTER TABLE ONLY public.datasets
    ADD CONSTRAINT datasets_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (job_serial, number);
ALTER TABLE ONLY public.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (job_id, dataset_id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_id_key UNIQUE (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.loose_blobs
    ADD CONSTRAINT loose_blobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.marginline_version
    ADD CONSTRAINT marginline_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.model_changes
    ADD CONSTRAINT model_changes_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_id_key UNIQUE (id);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.pins
    ADD CONSTRAINT pins_pkey PRIMARY KEY (name_key);
CREATE INDEX jobs_by_state ON public.jobs USING btree (state, serial);
CREATE INDEX models_by_kind ON public.models USING btree (kind_key, serial);
CREATE INDEX models_by_name ON public.models USING btree (name_key, serial);
