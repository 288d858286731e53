-- A store of format 2, with a failed array and a job queued behind it. It never changes.
BEGIN TRANSACTION;
CREATE TABLE log_gaps (
  job INTEGER NOT NULL REFERENCES jobs,
  attempt INTEGER NOT NULL,
  first INTEGER NOT NULL,
  beyond INTEGER,
  reason TEXT NOT NULL,
  PRIMARY KEY (job, attempt, first)
) STRICT, WITHOUT ROWID;
CREATE TABLE log_sizes (job INTEGER PRIMARY KEY, size INTEGER NOT NULL) STRICT;
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,
  job INTEGER NOT NULL REFERENCES jobs,
  task INTEGER NOT NULL,
  number INTEGER NOT NULL,
  reservation INTEGER NOT NULL REFERENCES reservations,
  stopping TEXT NOT NULL,
  outcome TEXT
) STRICT;
INSERT INTO "attempts" VALUES(1,1,0,1,2,'none','{"ending":"exited","exit_code":0,"detail":"","started_at":1798276244.674,"ended_at":1798276244.675,"out_of_device_memory":false}');
INSERT INTO "attempts" VALUES(3,1,1,1,4,'none','{"ending":"exited","exit_code":1,"detail":"","started_at":1798276244.679,"ended_at":1798276244.68,"out_of_device_memory":false}');
INSERT INTO "attempts" VALUES(5,1,2,1,6,'none','{"ending":"exited","exit_code":0,"detail":"","started_at":1798276244.681,"ended_at":1798276244.682,"out_of_device_memory":false}');
CREATE TABLE definitions (
  job INTEGER PRIMARY KEY AUTOINCREMENT,
  submission INTEGER NOT NULL REFERENCES submissions,
  name TEXT NOT NULL,
  options TEXT NOT NULL,
  command TEXT NOT NULL,
  priority INTEGER NOT NULL,
  tenant TEXT NOT NULL,
  prerequisites TEXT NOT NULL,
  console TEXT,
  document TEXT NOT NULL
) STRICT;
INSERT INTO "definitions" VALUES(1,1,'sweep','["1 gpu"]','["sh","-c","[ $ALLOT_TASK.$ALLOT_ATTEMPT != 1.1 ]"]',0,'','[]',NULL,'{"devices":"gpu","name":"sweep","array":"0-2","command":["sh","-c","[ $ALLOT_TASK.$ALLOT_ATTEMPT != 1.1 ]"]}');
INSERT INTO "definitions" VALUES(2,2,'','["no device"]','["sh","-c","echo $KEPT"]',0,'','["1"]',NULL,'{"after":["1"],"command":["sh","-c","echo $KEPT"]}');
CREATE TABLE device_marks (node TEXT, device TEXT, mark TEXT NOT NULL, PRIMARY KEY (node, device)) STRICT;
CREATE TABLE environments (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, variables TEXT NOT NULL) STRICT;
INSERT INTO "environments" VALUES(1,'e60f7b2b117a61876bcfcdcecb4274b8305a65633300257b55fb485eef691e42','{"KEPT":"kept","PATH":"/usr/bin:/bin"}');
CREATE TABLE handovers (id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL) STRICT;
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY REFERENCES definitions,
  state TEXT NOT NULL,
  counts TEXT NOT NULL,
  progress TEXT NOT NULL,
  ended_at INTEGER
) STRICT;
INSERT INTO "jobs" VALUES(1,'failed','{"queued":0,"running":0,"succeeded":2,"failed":1,"cancelled":0}','{"submitted_at":1798276244.671,"eligible_at":1798276244.671,"started":true,"cancelled":false,"expired":false,"replicas":null,"excused":0}',1798276244682);
INSERT INTO "jobs" VALUES(2,'queued','{"queued":1,"running":0,"succeeded":0,"failed":0,"cancelled":0}','{"submitted_at":1798276244.679,"eligible_at":null,"started":false,"cancelled":false,"expired":false,"replicas":null,"excused":0}',NULL);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO "meta" VALUES('host','"box"');
INSERT INTO "meta" VALUES('settings','{"fleet_file":"/fleet.yaml","fleet":"nodes:\n- name: box\n  cpus: 64\n  memory: 64GiB\n  devices:\n  - {vendor: nvidia, type: gpu, memory: 24GiB}\n","rehearsal":true,"device_env":[],"mask_by_id":false,"cutoff":1800,"listen":"","no_local":false,"share":"","admins":[],"users":[],"keep":null}');
INSERT INTO "meta" VALUES('stays','true');
INSERT INTO "meta" VALUES('name','"429ef4b7"');
INSERT INTO "meta" VALUES('tenants_of_file','"[]"');
INSERT INTO "meta" VALUES('tenants','[{"name":"vision"}]');
INSERT INTO "meta" VALUES('next_id','7');
CREATE TABLE nodes (name TEXT PRIMARY KEY, mark TEXT NOT NULL, description TEXT NOT NULL) STRICT;
INSERT INTO "nodes" VALUES('box','{"boot_id":"c94c4364-1e31-4350-9251-e478985c40ee","agent":"","pilot":null,"directory":"","cutoff":1800,"drained":null,"connected":true}','{"name":"box","address":"127.0.0.1","cpus":64000,"memory":68719476736,"attributes":{},"devices":[{"vendor":"nvidia","type":"gpu","model":"","id":"box-nvidia-gpu-0","index":0,"memory":25769803776,"attributes":{},"island":null,"numa":null,"declared":true,"grouping":null,"files":[],"shared_files":[],"variables":{}}],"cores":[],"fences":{"cpus":false,"memory":false,"devices":false},"users":[],"foreign_files":[],"declared":true}');
CREATE TABLE pilots (id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT NOT NULL, ended_at INTEGER, record TEXT NOT NULL) STRICT;
CREATE TABLE reservations (
  id INTEGER PRIMARY KEY,
  job INTEGER NOT NULL REFERENCES jobs,
  first_task INTEGER NOT NULL,
  option INTEGER,
  node TEXT NOT NULL,
  job_group INTEGER NOT NULL,
  claim TEXT NOT NULL,
  device_ids TEXT NOT NULL,
  ports TEXT NOT NULL DEFAULT '[]',
  since INTEGER NOT NULL,
  released INTEGER NOT NULL DEFAULT 0,
  by_model TEXT NOT NULL DEFAULT '{}',
  scope_position INTEGER NOT NULL DEFAULT 0,
  promoted INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO "reservations" VALUES(2,1,0,0,'box',0,'{"cpus":1000,"memory":0,"devices":[{"slot":0,"charge":25769803776000}],"cores":[],"labels":[]}','["box-nvidia-gpu-0"]','[]',1798276244671,1,'{"nvidia/gpu":1000}',0,0);
INSERT INTO "reservations" VALUES(4,1,1,0,'box',0,'{"cpus":1000,"memory":0,"devices":[{"slot":0,"charge":25769803776000}],"cores":[],"labels":[]}','["box-nvidia-gpu-0"]','[]',1798276244675,1,'{"nvidia/gpu":1000}',0,0);
INSERT INTO "reservations" VALUES(6,1,2,0,'box',0,'{"cpus":1000,"memory":0,"devices":[{"slot":0,"charge":25769803776000}],"cores":[],"labels":[]}','["box-nvidia-gpu-0"]','[]',1798276244680,1,'{"nvidia/gpu":1000}',0,0);
CREATE TABLE sites (name TEXT PRIMARY KEY, document TEXT NOT NULL, removed INTEGER NOT NULL) STRICT;
CREATE TABLE submissions (
  id INTEGER PRIMARY KEY,
  user TEXT NOT NULL,
  key TEXT,
  direct_site TEXT NOT NULL,
  context TEXT NOT NULL, environment INTEGER REFERENCES environments, parent TEXT,
  UNIQUE (user, key)
) STRICT;
INSERT INTO "submissions" VALUES(1,'root','5d28c80761c9879609f87416cf807a9b','','{"directory":"/","umask":18,"open_files":20000}',1,NULL);
INSERT INTO "submissions" VALUES(2,'root','e3b0617cbc7bb7162182b7971f51f64c','','{"directory":"/","umask":18,"open_files":20000}',1,NULL);
CREATE TABLE task_runs (
  job INTEGER NOT NULL REFERENCES jobs,
  first INTEGER NOT NULL,
  beyond INTEGER NOT NULL,
  phase TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  outgrown_memory INTEGER NOT NULL,
  outgrown_option INTEGER NOT NULL,
  losses INTEGER NOT NULL,
  PRIMARY KEY (job, first)
) STRICT, WITHOUT ROWID;
INSERT INTO "task_runs" VALUES(1,0,1,'succeeded',1,0,0,0,0);
INSERT INTO "task_runs" VALUES(1,1,2,'failed',1,0,0,0,0);
INSERT INTO "task_runs" VALUES(1,2,3,'succeeded',1,0,0,0,0);
INSERT INTO "task_runs" VALUES(2,0,1,'queued',0,0,0,0,0);
CREATE TABLE tokens (
  name TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  pilot INTEGER,
  user TEXT NOT NULL,
  hash TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO "tokens" VALUES('ci','admin',1798276244664,NULL,'root','6d316a81fbe7f9e841632946884259a2f3b581c0fd164efaca5a46ddb5796a90');
CREATE INDEX live_pilots ON pilots (site) WHERE ended_at IS NULL;
CREATE INDEX definitions_by_submission ON definitions (submission);
CREATE INDEX unfinished_jobs ON jobs (id) WHERE ended_at IS NULL;
CREATE INDEX task_runs_by_phase ON task_runs (job, phase, first) WHERE first != 0;
CREATE INDEX open_reservations ON reservations (id) WHERE NOT released;
CREATE INDEX attempts_by_job ON attempts (job);
CREATE INDEX attempts_by_task ON attempts (job, task);
CREATE INDEX open_attempts ON attempts (reservation) WHERE outcome IS NULL;
CREATE INDEX submissions_by_environment ON submissions (environment) WHERE environment IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('definitions',2);
ALTER TABLE submissions ADD COLUMN stage TEXT NOT NULL DEFAULT 'queued';
ALTER TABLE sites ADD COLUMN history TEXT NOT NULL DEFAULT '{}';
ALTER TABLE pilots ADD COLUMN log TEXT NOT NULL DEFAULT '';
ALTER TABLE definitions ADD COLUMN time_source TEXT NOT NULL DEFAULT '';
ALTER TABLE definitions ADD COLUMN defect TEXT NOT NULL DEFAULT '';
CREATE TABLE cancellations (
  job INTEGER NOT NULL REFERENCES jobs,
  first INTEGER NOT NULL,
  beyond INTEGER NOT NULL,
  author TEXT NOT NULL,
  reason TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX cancellations_by_job ON cancellations (job);
CREATE TABLE trends (
  at INTEGER PRIMARY KEY,
  devices INTEGER NOT NULL,
  reserved INTEGER NOT NULL,
  load_percent INTEGER,
  running_tasks INTEGER NOT NULL,
  waiting_tasks INTEGER NOT NULL,
  started INTEGER NOT NULL,
  waited INTEGER NOT NULL
) STRICT;
CREATE TABLE uses (
  tenant TEXT NOT NULL,
  user TEXT NOT NULL,
  average REAL NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (tenant, user)
) STRICT, WITHOUT ROWID;
ALTER TABLE reservations ADD COLUMN is_destination INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reservations ADD COLUMN reason TEXT NOT NULL DEFAULT '';
CREATE TABLE speeds (
  user TEXT NOT NULL,
  profile TEXT NOT NULL,
  model TEXT NOT NULL,
  devices INTEGER NOT NULL,
  in_runs INTEGER NOT NULL,
  units REAL NOT NULL,
  seconds REAL NOT NULL,
  work REAL,
  at INTEGER NOT NULL,
  PRIMARY KEY (user, profile, model, devices, in_runs)
) STRICT, WITHOUT ROWID;
CREATE TABLE task_progress (
  job INTEGER NOT NULL,
  task INTEGER NOT NULL,
  done REAL NOT NULL,
  total REAL,
  origin REAL NOT NULL,
  is_relative INTEGER NOT NULL,
  PRIMARY KEY (job, task)
) STRICT, WITHOUT ROWID;
ALTER TABLE definitions ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
CREATE TABLE parameters (
  job INTEGER NOT NULL,
  edition INTEGER NOT NULL,
  page INTEGER NOT NULL,
  lines TEXT NOT NULL,
  PRIMARY KEY (job, edition, page)
) STRICT;
CREATE TABLE editions (job INTEGER PRIMARY KEY, current INTEGER NOT NULL, newest INTEGER NOT NULL) STRICT;
CREATE TABLE former_parameters (
  job INTEGER NOT NULL,
  until INTEGER NOT NULL,
  edition INTEGER NOT NULL,
  grid TEXT NOT NULL,
  PRIMARY KEY (job, until)
) STRICT;
CREATE TABLE removed_jobs (job INTEGER PRIMARY KEY) STRICT;
ALTER TABLE reservations ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0;
UPDATE reservations SET attempts = counted.number
  FROM (SELECT reservation, count(*) AS number FROM attempts GROUP BY reservation) AS counted WHERE id = reservation;
CREATE INDEX empty_reservations ON reservations (id) WHERE released AND attempts = 0;
ALTER TABLE attempts ADD COLUMN used TEXT;
CREATE TABLE snapshots (
  user TEXT NOT NULL,
  manifest TEXT NOT NULL,
  kept_until INTEGER NOT NULL,
  PRIMARY KEY (user, manifest)
) STRICT, WITHOUT ROWID;
CREATE TABLE inputs (job INTEGER PRIMARY KEY, manifest TEXT NOT NULL) STRICT;
CREATE INDEX inputs_by_manifest ON inputs (manifest);
CREATE TABLE outputs (
  job INTEGER NOT NULL,
  task INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  manifest TEXT NOT NULL,
  files INTEGER NOT NULL,
  size INTEGER NOT NULL,
  user TEXT NOT NULL,
  PRIMARY KEY (job, task)
) STRICT, WITHOUT ROWID;
CREATE INDEX outputs_by_user ON outputs (user, manifest);
CREATE TABLE notifications (job INTEGER PRIMARY KEY, user TEXT NOT NULL, problem TEXT) STRICT;
CREATE INDEX due_notifications ON notifications (user) WHERE problem IS NULL;
UPDATE definitions SET prerequisites = '[{"on":"1"}]' WHERE job = 2;
COMMIT;
PRAGMA user_version = 2;
