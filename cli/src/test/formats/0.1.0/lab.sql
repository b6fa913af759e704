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
CREATE SCHEMA stoker;
ALTER SCHEMA stoker OWNER TO stoker_owner;
CREATE FUNCTION stoker.count_changed_tasks() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
  INSERT INTO stoker.counts AS c SELECT job, state, sum(change), pg_backend_pid()
    FROM (SELECT job, state, 1 AS change FROM added UNION ALL SELECT job, state, -1 FROM removed) changes
    GROUP BY job, state
    ON CONFLICT (owner, job, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks;
  RETURN NULL;
END $$;
ALTER FUNCTION stoker.count_changed_tasks() OWNER TO stoker_owner;
CREATE FUNCTION stoker.count_new_tasks() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
  INSERT INTO stoker.counts AS c SELECT job, state, count(*), pg_backend_pid() FROM added GROUP BY job, state
    ON CONFLICT (owner, job, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks;
  RETURN NULL;
END $$;
ALTER FUNCTION stoker.count_new_tasks() OWNER TO stoker_owner;
CREATE FUNCTION stoker.stamp_attempt() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
  new.changed = pg_current_xact_id();
  RETURN new;
END $$;
ALTER FUNCTION stoker.stamp_attempt() OWNER TO stoker_owner;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE stoker.all_agents (
    id bigint NOT NULL,
    host text NOT NULL,
    home text NOT NULL,
    tag text NOT NULL,
    scope bigint NOT NULL,
    serving integer NOT NULL,
    reasons text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_agents FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_agents OWNER TO stoker_owner;
CREATE VIEW stoker.agents AS
 SELECT all_agents.id,
    all_agents.host,
    all_agents.home,
    all_agents.tag,
    all_agents.scope,
    all_agents.serving,
    all_agents.reasons,
    all_agents.seen_at,
    all_agents.owner
   FROM stoker.all_agents
  WHERE (all_agents.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.agents OWNER TO stoker_owner;
CREATE TABLE stoker.all_attempts (
    job bigint NOT NULL,
    idx integer NOT NULL,
    number integer NOT NULL,
    id bigint NOT NULL,
    started_at bigint NOT NULL,
    seat text NOT NULL,
    log text NOT NULL,
    stop text,
    ending text,
    ended_at bigint,
    agent bigint DEFAULT 0 NOT NULL,
    home text DEFAULT ''::text NOT NULL,
    tag text DEFAULT ''::text NOT NULL,
    changed xid8 DEFAULT pg_current_xact_id() NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_attempts FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_attempts OWNER TO stoker_owner;
CREATE TABLE stoker.all_borrowed_logs (
    job bigint NOT NULL,
    lender bigint NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_borrowed_logs FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_borrowed_logs OWNER TO stoker_owner;
CREATE TABLE stoker.all_counters (
    name text NOT NULL,
    value bigint NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_counters FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_counters OWNER TO stoker_owner;
CREATE TABLE stoker.all_counts (
    job bigint NOT NULL,
    state text NOT NULL,
    tasks integer NOT NULL,
    backend integer DEFAULT 0 NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_counts FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_counts OWNER TO stoker_owner;
CREATE TABLE stoker.all_dependencies (
    job bigint NOT NULL,
    parent bigint NOT NULL,
    needs_success integer NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_dependencies FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_dependencies OWNER TO stoker_owner;
CREATE TABLE stoker.all_inputs (
    job bigint NOT NULL,
    kind text NOT NULL,
    first integer NOT NULL,
    block bytea NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_inputs FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_inputs OWNER TO stoker_owner;
CREATE TABLE stoker.all_jobs (
    id bigint NOT NULL,
    name bytea NOT NULL,
    directory bytea NOT NULL,
    digest text NOT NULL,
    priority integer NOT NULL,
    tasks integer NOT NULL,
    streaming integer NOT NULL,
    foreground integer NOT NULL,
    created_at bigint NOT NULL,
    finished_at bigint DEFAULT 0 NOT NULL,
    learned_vram bigint DEFAULT 0 NOT NULL,
    rest text DEFAULT 'queued'::text NOT NULL,
    first_untouched integer DEFAULT 0 NOT NULL,
    waiting text DEFAULT ''::text NOT NULL,
    notify_due integer DEFAULT 0 NOT NULL,
    edition bigint DEFAULT 0 NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_jobs FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_jobs OWNER TO stoker_owner;
CREATE TABLE stoker.all_logs (
    attempt bigint NOT NULL,
    first bigint NOT NULL,
    job bigint NOT NULL,
    bytes bytea NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_logs FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_logs OWNER TO stoker_owner;
CREATE TABLE stoker.all_machines (
    agent bigint NOT NULL,
    host text NOT NULL,
    sheet text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL,
    CONSTRAINT all_machines_check CHECK (((length(sheet) <= 1048576) AND (length(host) <= 255)))
);
ALTER TABLE ONLY stoker.all_machines FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_machines OWNER TO stoker_owner;
CREATE TABLE stoker.all_notes (
    folder text NOT NULL,
    name text NOT NULL,
    text bytea NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_notes FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_notes OWNER TO stoker_owner;
CREATE TABLE stoker.all_specs (
    job bigint NOT NULL,
    spec text NOT NULL,
    environment bytea NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_specs FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_specs OWNER TO stoker_owner;
CREATE TABLE stoker.all_tasks (
    job bigint NOT NULL,
    idx integer NOT NULL,
    state text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    mishaps integer DEFAULT 0 NOT NULL,
    alone integer DEFAULT 0 NOT NULL,
    not_before bigint DEFAULT 0 NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL
);
ALTER TABLE ONLY stoker.all_tasks FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_tasks OWNER TO stoker_owner;
CREATE VIEW stoker.attempts AS
 SELECT all_attempts.job,
    all_attempts.idx,
    all_attempts.number,
    all_attempts.id,
    all_attempts.started_at,
    all_attempts.seat,
    all_attempts.log,
    all_attempts.stop,
    all_attempts.ending,
    all_attempts.ended_at,
    all_attempts.agent,
    all_attempts.home,
    all_attempts.tag,
    all_attempts.changed,
    all_attempts.owner
   FROM stoker.all_attempts
  WHERE (all_attempts.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.attempts OWNER TO stoker_owner;
CREATE VIEW stoker.borrowed_logs AS
 SELECT all_borrowed_logs.job,
    all_borrowed_logs.lender,
    all_borrowed_logs.owner
   FROM stoker.all_borrowed_logs
  WHERE (all_borrowed_logs.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.borrowed_logs OWNER TO stoker_owner;
CREATE VIEW stoker.counters AS
 SELECT all_counters.name,
    all_counters.value,
    all_counters.owner
   FROM stoker.all_counters
  WHERE (all_counters.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.counters OWNER TO stoker_owner;
CREATE VIEW stoker.counts AS
 SELECT all_counts.job,
    all_counts.state,
    all_counts.tasks,
    all_counts.backend,
    all_counts.owner
   FROM stoker.all_counts
  WHERE (all_counts.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.counts OWNER TO stoker_owner;
CREATE VIEW stoker.dependencies AS
 SELECT all_dependencies.job,
    all_dependencies.parent,
    all_dependencies.needs_success,
    all_dependencies.owner
   FROM stoker.all_dependencies
  WHERE (all_dependencies.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.dependencies OWNER TO stoker_owner;
CREATE TABLE stoker.format (
    version integer NOT NULL
);
ALTER TABLE ONLY stoker.format FORCE ROW LEVEL SECURITY;
ALTER TABLE stoker.format OWNER TO stoker_owner;
CREATE VIEW stoker.inputs AS
 SELECT all_inputs.job,
    all_inputs.kind,
    all_inputs.first,
    all_inputs.block,
    all_inputs.owner
   FROM stoker.all_inputs
  WHERE (all_inputs.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.inputs OWNER TO stoker_owner;
CREATE VIEW stoker.jobs AS
 SELECT all_jobs.id,
    all_jobs.name,
    all_jobs.directory,
    all_jobs.digest,
    all_jobs.priority,
    all_jobs.tasks,
    all_jobs.streaming,
    all_jobs.foreground,
    all_jobs.created_at,
    all_jobs.finished_at,
    all_jobs.learned_vram,
    all_jobs.rest,
    all_jobs.first_untouched,
    all_jobs.waiting,
    all_jobs.notify_due,
    all_jobs.edition,
    all_jobs.owner
   FROM stoker.all_jobs
  WHERE (all_jobs.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.jobs OWNER TO stoker_owner;
CREATE VIEW stoker.logs AS
 SELECT all_logs.attempt,
    all_logs.first,
    all_logs.job,
    all_logs.bytes,
    all_logs.owner
   FROM stoker.all_logs
  WHERE (all_logs.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.logs OWNER TO stoker_owner;
CREATE VIEW stoker.machines AS
 SELECT all_machines.agent,
    all_machines.host,
    all_machines.sheet,
    all_machines.seen_at,
    all_machines.owner
   FROM stoker.all_machines
  WHERE (all_machines.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.machines OWNER TO stoker_owner;
CREATE VIEW stoker.notes AS
 SELECT all_notes.folder,
    all_notes.name,
    all_notes.text,
    all_notes.owner
   FROM stoker.all_notes
  WHERE (all_notes.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.notes OWNER TO stoker_owner;
CREATE VIEW stoker.specs AS
 SELECT all_specs.job,
    all_specs.spec,
    all_specs.environment,
    all_specs.owner
   FROM stoker.all_specs
  WHERE (all_specs.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.specs OWNER TO stoker_owner;
CREATE VIEW stoker.tasks AS
 SELECT all_tasks.job,
    all_tasks.idx,
    all_tasks.state,
    all_tasks.attempts,
    all_tasks.failures,
    all_tasks.mishaps,
    all_tasks.alone,
    all_tasks.not_before,
    all_tasks.owner
   FROM stoker.all_tasks
  WHERE (all_tasks.owner = CURRENT_USER)
  WITH CASCADED CHECK OPTION;
ALTER TABLE stoker.tasks OWNER TO stoker_owner;
COPY stoker.all_agents (id, host, home, tag, scope, serving, reasons, seen_at, owner) FROM stdin;
\.
COPY stoker.all_attempts (job, idx, number, id, started_at, seat, log, stop, ending, ended_at, agent, home, tag, changed, owner) FROM stdin;
1	0	1	171404638254252354	1798191151418	{"devices":["id:a"],"thousandths":1000,"vram":0,"cpus":[],"memory":0,"host":"node1","gpus":["a"],"port":24768,"code":"","boot":"cd4c1dfc-a326-4434-8ecf-a2ed78c90eb1","pid":232,"ticks":398942,"mark":2977110479031768277}	{"path":"/mnt/home/lab-2e97a38b5770/logs/1/0/0.1.log"}	\N	{"at":1798191153072,"code":0}	1798191153072	3718185026622091904	9225436afed0eeb1e8319520		733	member
1	1	1	5628899424442905663	1798191153072	{"devices":["id:a"],"thousandths":1000,"vram":0,"cpus":[],"memory":0,"host":"node1","gpus":["a"],"port":24769,"code":"","boot":"cd4c1dfc-a326-4434-8ecf-a2ed78c90eb1","pid":232,"ticks":398942,"mark":2977110479031768277}	{"path":"/mnt/home/lab-2e97a38b5770/logs/1/0/1.1.log"}	\N	{"at":1798191153211,"code":1}	1798191153211	3718185026622091904	9225436afed0eeb1e8319520		734	member
1	2	1	1677386974785071132	1798191153211	{"devices":["id:a"],"thousandths":1000,"vram":0,"cpus":[],"memory":0,"host":"node1","gpus":["a"],"port":24770,"code":"","boot":"cd4c1dfc-a326-4434-8ecf-a2ed78c90eb1","pid":232,"ticks":398942,"mark":2977110479031768277}	{"path":"/mnt/home/lab-2e97a38b5770/logs/1/0/2.1.log"}	\N	{"at":1798191153484,"code":0}	1798191153484	3718185026622091904	9225436afed0eeb1e8319520		736	member
\.
COPY stoker.all_borrowed_logs (job, lender, owner) FROM stdin;
\.
COPY stoker.all_counters (name, value, owner) FROM stdin;
job	3	member
revision	5	member
\.
COPY stoker.all_counts (job, state, tasks, backend, owner) FROM stdin;
1	failed	1	225	member
1	queued	0	225	member
1	succeeded	2	225	member
1	running	0	225	member
\.
COPY stoker.all_dependencies (job, parent, needs_success, owner) FROM stdin;
3	2	1	member
\.
COPY stoker.all_inputs (job, kind, first, block, owner) FROM stdin;
2	LINES	0	\\x000000086563686f206f6e65000000086563686f2074776f	member
\.
COPY stoker.all_jobs (id, name, directory, digest, priority, tasks, streaming, foreground, created_at, finished_at, learned_vram, rest, first_untouched, waiting, notify_due, edition, owner) FROM stdin;
1	\\x7377656570	\\x2f	6668af3b649a8b822a21d001	0	3	0	0	1798191150253	1798191153660	0	queued	3		0	2982301180585538677	member
2	\\x6c696e6573	\\x2f	9291d9583446b50603855614	3	2	0	0	1798191170376	0	0	queued	0		0	1016059420583831386	member
3	\\x6c61746572	\\x2f	08967986f27c2b8e709aa437	0	1	0	0	1798191179624	0	0	held	0		0	-8838430337610239870	member
\.
COPY stoker.all_logs (attempt, first, job, bytes, owner) FROM stdin;
171404638254252354	0	1	\\x6163633d3120c3a9202278220a	member
5628899424442905663	0	1	\\x6163633d3220c3a9202278220a	member
1677386974785071132	0	1	\\x6163633d3320c3a9202278220a	member
\.
COPY stoker.all_machines (agent, host, sheet, seen_at, owner) FROM stdin;
\.
COPY stoker.all_notes (folder, name, text, owner) FROM stdin;
\.
COPY stoker.all_specs (job, spec, environment, owner) FROM stdin;
1	{"name":"sweep","title":"echo acc={n} $KEPT; [ {n} != 2 ] || [ $STOKER_ATTEMPT = 2 ]","work":{"columns":[],"rows":1,"verbatim":false,"axes":[{"name":"n","values":[{"first":1,"step":1,"size":3,"width":0}]}],"line":"echo acc={n} $KEPT; [ {n} != 2 ] || [ $STOKER_ATTEMPT = 2 ]"},"origin":{"directory":"/","run_directory":"/","umask":18,"commit":"","edited":false,"code_digest":"5df6e0e2761359d30a827505"},"devices":{"kind":"IDS","names":["a"]},"needs":{"thousandths":1000,"vram":0,"cpus":0,"memory":0,"model":"","ignore_outsiders":false},"policy":{"parallel":0,"retries":0,"retry_delay":1000,"success_codes":[0],"timeout":0,"stall":0,"grace":30000,"traits":[],"notify":"","host":"node1"}}	\\x4b4550543dc3a9202278220053544f4b45525f51554555453d706f737467726573716c3a2f2f2f6c61623f686f73743d2f6d6e7426757365723d6d656d6265720053544f4b45525f424f4152443d2f6d6e742f626f617264005057443d2f0053544f4b45525f484f4d453d2f6d6e742f686f6d6500484f4d453d2f6d6e740053484c564c3d3100504154483d2f7573722f62696e3a2f62696e3a2f6d6e742f73746f6b65722f62696e3a2f7573722f6c69622f706f737467726573716c2f31352f62696e005f3d2f6d6e742f73746f6b65722f62696e2f73746f6b657200	member
2	{"name":"lines","title":"stdin","work":{"columns":[],"rows":1,"verbatim":false,"axes":[]},"origin":{"directory":"/","run_directory":"/","umask":18,"commit":"","edited":false,"code_digest":"5df6e0e2761359d30a827505"},"devices":{"kind":"IDS","names":["a"]},"needs":{"thousandths":1000,"vram":0,"cpus":0,"memory":0,"model":"","ignore_outsiders":false},"policy":{"parallel":0,"retries":0,"retry_delay":1000,"success_codes":[0],"timeout":0,"stall":0,"grace":30000,"traits":[],"notify":"","host":""}}	\\x505954484f4e554e42554646455245443d31004d41535445525f504f52543d31363633340053544f4b45525f424f4152443d2f6d6e742f626f617264005057443d2f0053544f4b45525f484f4d453d2f6d6e742f686f6d65005f3d2f6d6e742f73746f6b65722f62696e2f73746f6b6572005045545f4d41535445525f504f52543d313636333400484f4d453d2f6d6e740053544f4b45525f504f52543d31363633340053484c564c3d320053544f4b45525f475055533d6100504154483d2f7573722f62696e3a2f62696e3a2f6d6e742f73746f6b65722f62696e3a2f7573722f6c69622f706f737467726573716c2f31352f62696e0053544f4b45525f51554555453d706f737467726573716c3a2f2f2f6c61623f686f73743d2f6d6e7426757365723d6d656d62657200	member
3	{"name":"later","title":"echo three","work":{"columns":[],"rows":1,"verbatim":false,"axes":[],"argv":["echo","three"]},"origin":{"directory":"/","run_directory":"/","umask":18,"commit":"","edited":false,"code_digest":"5df6e0e2761359d30a827505"},"devices":{"kind":"IDS","names":["a"]},"needs":{"thousandths":1000,"vram":0,"cpus":0,"memory":0,"model":"","ignore_outsiders":false},"policy":{"parallel":0,"retries":0,"retry_delay":1000,"success_codes":[0],"timeout":0,"stall":0,"grace":30000,"traits":[],"notify":"","host":""}}	\\x505954484f4e554e42554646455245443d31004d41535445525f504f52543d31363633340053544f4b45525f424f4152443d2f6d6e742f626f617264005057443d2f0053544f4b45525f484f4d453d2f6d6e742f686f6d65005f3d2f6d6e742f73746f6b65722f62696e2f73746f6b6572005045545f4d41535445525f504f52543d313636333400484f4d453d2f6d6e740053544f4b45525f504f52543d31363633340053484c564c3d320053544f4b45525f475055533d6100504154483d2f7573722f62696e3a2f62696e3a2f6d6e742f73746f6b65722f62696e3a2f7573722f6c69622f706f737467726573716c2f31352f62696e0053544f4b45525f51554555453d706f737467726573716c3a2f2f2f6c61623f686f73743d2f6d6e7426757365723d6d656d62657200	member
\.
COPY stoker.all_tasks (job, idx, state, attempts, failures, mishaps, alone, not_before, owner) FROM stdin;
1	0	succeeded	1	0	0	0	0	member
1	1	failed	1	1	0	0	0	member
1	2	succeeded	1	0	0	0	0	member
\.
COPY stoker.format (version) FROM stdin;
1
\.
ALTER TABLE ONLY stoker.all_agents
    ADD CONSTRAINT all_agents_pkey PRIMARY KEY (owner, id);
ALTER TABLE ONLY stoker.all_attempts
    ADD CONSTRAINT all_attempts_pkey PRIMARY KEY (owner, job, idx, number);
ALTER TABLE ONLY stoker.all_borrowed_logs
    ADD CONSTRAINT all_borrowed_logs_pkey PRIMARY KEY (owner, lender, job);
ALTER TABLE ONLY stoker.all_counters
    ADD CONSTRAINT all_counters_pkey PRIMARY KEY (owner, name);
ALTER TABLE ONLY stoker.all_counts
    ADD CONSTRAINT all_counts_pkey PRIMARY KEY (owner, job, state, backend);
ALTER TABLE ONLY stoker.all_dependencies
    ADD CONSTRAINT all_dependencies_pkey PRIMARY KEY (owner, job, parent);
ALTER TABLE ONLY stoker.all_inputs
    ADD CONSTRAINT all_inputs_pkey PRIMARY KEY (owner, job, kind, first);
ALTER TABLE ONLY stoker.all_jobs
    ADD CONSTRAINT all_jobs_pkey PRIMARY KEY (owner, id);
ALTER TABLE ONLY stoker.all_logs
    ADD CONSTRAINT all_logs_pkey PRIMARY KEY (owner, attempt, first);
ALTER TABLE ONLY stoker.all_machines
    ADD CONSTRAINT all_machines_pkey PRIMARY KEY (owner, agent);
ALTER TABLE ONLY stoker.all_notes
    ADD CONSTRAINT all_notes_pkey PRIMARY KEY (owner, folder, name);
ALTER TABLE ONLY stoker.all_specs
    ADD CONSTRAINT all_specs_pkey PRIMARY KEY (owner, job);
ALTER TABLE ONLY stoker.all_tasks
    ADD CONSTRAINT all_tasks_pkey PRIMARY KEY (owner, job, idx);
CREATE INDEX all_attempts_owner_agent_idx ON stoker.all_attempts USING btree (owner, agent) WHERE (ending IS NULL);
CREATE INDEX all_attempts_owner_ended_at_idx ON stoker.all_attempts USING btree (owner, ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX all_attempts_owner_job_changed_idx ON stoker.all_attempts USING btree (owner, job, changed);
CREATE INDEX all_dependencies_owner_parent_idx ON stoker.all_dependencies USING btree (owner, parent);
CREATE INDEX all_jobs_owner_id_idx ON stoker.all_jobs USING btree (owner, id) WHERE (finished_at = 0);
CREATE INDEX all_jobs_owner_id_idx1 ON stoker.all_jobs USING btree (owner, id) WHERE (notify_due = 1);
CREATE INDEX all_logs_owner_job_idx ON stoker.all_logs USING btree (owner, job);
CREATE INDEX all_tasks_owner_state_job_not_before_idx_idx ON stoker.all_tasks USING btree (owner, state, job, not_before DESC, idx);
CREATE TRIGGER count_changed AFTER UPDATE ON stoker.all_tasks REFERENCING OLD TABLE AS removed NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION stoker.count_changed_tasks();
CREATE TRIGGER count_new AFTER INSERT ON stoker.all_tasks REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION stoker.count_new_tasks();
CREATE TRIGGER stamp BEFORE UPDATE OF ending ON stoker.all_attempts FOR EACH ROW EXECUTE FUNCTION stoker.stamp_attempt();
ALTER TABLE stoker.all_agents ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_attempts ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_borrowed_logs ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_counters ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_counts ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_dependencies ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_inputs ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_jobs ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_logs ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_machines ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_notes ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_specs ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.all_tasks ENABLE ROW LEVEL SECURITY;
ALTER TABLE stoker.format ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON stoker.all_agents USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_attempts USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_borrowed_logs USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_counters USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_counts USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_dependencies USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_inputs USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_jobs USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_logs USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_machines USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_notes USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_specs USING ((owner = CURRENT_USER));
CREATE POLICY own_rows ON stoker.all_tasks USING ((owner = CURRENT_USER));
CREATE POLICY public_rows ON stoker.all_machines FOR SELECT USING (true);
CREATE POLICY public_rows ON stoker.format FOR SELECT USING (true);
GRANT USAGE ON SCHEMA stoker TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.agents TO PUBLIC;
GRANT SELECT ON TABLE stoker.all_machines TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.attempts TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.borrowed_logs TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.counters TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.counts TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.dependencies TO PUBLIC;
GRANT SELECT ON TABLE stoker.format TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.inputs TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.jobs TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.logs TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.machines TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.notes TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.specs TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE stoker.tasks TO PUBLIC;
