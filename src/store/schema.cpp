#include "store/schema.h"

#include <array>

#include "store/task_store.h"

namespace allot {
namespace {

/// Each takes the database from one version to the next. One that was released never changes.
constexpr std::array migrations{R"sql(
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE nodes (name TEXT PRIMARY KEY, mark TEXT NOT NULL, description TEXT NOT NULL) STRICT;

CREATE TABLE tokens (
  name TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  pilot INTEGER,
  user TEXT NOT NULL,
  hash TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE sites (name TEXT PRIMARY KEY, document TEXT NOT NULL, removed INTEGER NOT NULL) STRICT;

CREATE TABLE pilots (id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT NOT NULL, ended_at INTEGER, record TEXT NOT NULL) STRICT;
CREATE INDEX live_pilots ON pilots (site) WHERE ended_at IS NULL;

CREATE TABLE device_marks (node TEXT, device TEXT, mark TEXT NOT NULL, PRIMARY KEY (node, device)) STRICT;

CREATE TABLE submissions (
  id INTEGER PRIMARY KEY,
  user TEXT NOT NULL,
  key TEXT,
  direct_site TEXT NOT NULL,
  context TEXT NOT NULL,
  UNIQUE (user, key)
) STRICT;

CREATE TABLE handovers (id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL) STRICT;

-- What was asked for. The document can be large, so it comes last and apart from what keeps changing.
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
CREATE INDEX definitions_by_submission ON definitions (submission);

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY REFERENCES definitions,
  state TEXT NOT NULL,
  counts TEXT NOT NULL,
  progress TEXT NOT NULL,
  ended_at INTEGER
) STRICT;
CREATE INDEX unfinished_jobs ON jobs (id) WHERE ended_at IS NULL;

-- Runs of tasks that went the same way. Later rows lie over earlier ones.
CREATE TABLE task_changes (
  job INTEGER NOT NULL REFERENCES jobs,
  first INTEGER NOT NULL,
  beyond INTEGER NOT NULL,
  phase TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  outgrown_memory INTEGER NOT NULL,
  outgrown_option INTEGER NOT NULL
) STRICT;
CREATE INDEX task_changes_by_job ON task_changes (job);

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
CREATE INDEX open_reservations ON reservations (id) WHERE NOT released;

CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,
  job INTEGER NOT NULL REFERENCES jobs,
  task INTEGER NOT NULL,
  number INTEGER NOT NULL,
  reservation INTEGER NOT NULL REFERENCES reservations,
  stopping TEXT NOT NULL,
  outcome TEXT
) STRICT;
CREATE INDEX attempts_by_job ON attempts (job);
CREATE INDEX attempts_by_task ON attempts (job, task);
CREATE INDEX open_attempts ON attempts (reservation) WHERE outcome IS NULL;
)sql",
                                R"sql(
-- Where output is missing, by position in an attempt's log file. `beyond` is null while a gap is open.
CREATE TABLE log_gaps (
  job INTEGER NOT NULL REFERENCES jobs,
  attempt INTEGER NOT NULL,
  first INTEGER NOT NULL,
  beyond INTEGER,
  reason TEXT NOT NULL,
  PRIMARY KEY (job, attempt, first)
) STRICT, WITHOUT ROWID;
CREATE TABLE log_sizes (job INTEGER PRIMARY KEY, size INTEGER NOT NULL) STRICT;

CREATE TABLE environments (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, variables TEXT NOT NULL) STRICT;

-- The environment is null once it has been erased. The parent is the task that made the submission.
ALTER TABLE submissions ADD COLUMN environment INTEGER REFERENCES environments;
ALTER TABLE submissions ADD COLUMN parent TEXT;
ALTER TABLE submissions ADD COLUMN stage TEXT NOT NULL DEFAULT 'queued';
CREATE INDEX submissions_by_environment ON submissions (environment) WHERE environment IS NOT NULL;

INSERT OR IGNORE INTO environments (digest, variables)
  SELECT sha256(context -> 'environment'), context -> 'environment' FROM submissions;
UPDATE submissions SET
  environment = (SELECT id FROM environments WHERE digest = sha256(context -> 'environment')),
  context = json_remove(context, '$.environment');

-- Only a name that was given is stored, since others may see it.
UPDATE definitions SET name = '' WHERE coalesce(document ->> 'name', '') = '';

-- Runs of tasks that are in the same state. They take the place of task_changes, and do not overlap.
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
-- A job of one task needs no entry here.
CREATE INDEX task_runs_by_phase ON task_runs (job, phase, first) WHERE first != 0;

-- Format 1 counted each option once for each of its job's scopes.
UPDATE task_changes SET outgrown_option = outgrown_option / (
  SELECT 1 + (tenant != '' AND borrow != 'only') + (borrow != 'never')
  FROM (SELECT tenant, lower(coalesce(document ->> 'borrow', 'never')) AS borrow
        FROM definitions WHERE definitions.job = task_changes.job))
WHERE outgrown_option > 0;

-- The site's failures and costs, and the end of what a pilot printed.
ALTER TABLE sites ADD COLUMN history TEXT NOT NULL DEFAULT '{}';
ALTER TABLE pilots ADD COLUMN log TEXT NOT NULL DEFAULT '';

-- The limit that gave the document its `time`, if one did.
ALTER TABLE definitions ADD COLUMN time_source TEXT NOT NULL DEFAULT '';
-- Why it could not be read, if it failed for that.
ALTER TABLE definitions ADD COLUMN defect TEXT NOT NULL DEFAULT '';

-- Who cancelled which tasks, and why. Later rows lie over earlier ones, and one without an author clears them.
CREATE TABLE cancellations (
  job INTEGER NOT NULL REFERENCES jobs,
  first INTEGER NOT NULL,
  beyond INTEGER NOT NULL,
  author TEXT NOT NULL,
  reason TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX cancellations_by_job ON cancellations (job);

-- For the charts. The levels are in thousandths, and stand until the next row.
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

-- For fair share: the decayed average of what a user has held, in thousandths of a device, as of a time.
CREATE TABLE uses (
  tenant TEXT NOT NULL,
  user TEXT NOT NULL,
  average REAL NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (tenant, user)
) STRICT, WITHOUT ROWID;

-- A reservation for a task that is being moved, until that has started there; and why a task runs where it does.
ALTER TABLE reservations ADD COLUMN is_destination INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reservations ADD COLUMN reason TEXT NOT NULL DEFAULT '';

-- A speed is units over seconds. Devices are in thousandths.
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

-- What `status` shows of a job beside its row, so that its document need not be read.
ALTER TABLE definitions ADD COLUMN details TEXT NOT NULL DEFAULT '{}';

-- The lines of `each`, as pages that map 256 indices to their lines. They outlast the erasure of the job's `env`.
CREATE TABLE parameters (
  job INTEGER NOT NULL,
  edition INTEGER NOT NULL,
  page INTEGER NOT NULL,
  lines TEXT NOT NULL,
  PRIMARY KEY (job, edition, page)
) STRICT;
-- Which edition of its lines counts, for a job that was given new ones. For any other it is 0.
CREATE TABLE editions (job INTEGER PRIMARY KEY, current INTEGER NOT NULL, newest INTEGER NOT NULL) STRICT;
-- The lines and the grid that a job had before they were changed, for its attempts with ids below `until`.
CREATE TABLE former_parameters (
  job INTEGER NOT NULL,
  until INTEGER NOT NULL,
  edition INTEGER NOT NULL,
  grid TEXT NOT NULL,
  PRIMARY KEY (job, until)
) STRICT;

-- Jobs that were pruned, and still have rows in other tables.
CREATE TABLE removed_jobs (job INTEGER PRIMARY KEY) STRICT;
-- How many attempts refer to it. They may be of several jobs.
ALTER TABLE reservations ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0;
UPDATE reservations SET attempts = counted.number
  FROM (SELECT reservation, count(*) AS number FROM attempts GROUP BY reservation) AS counted WHERE id = reservation;
CREATE INDEX empty_reservations ON reservations (id) WHERE released AND attempts = 0;

-- What an attempt has used so far. Once it has ended, that is in its outcome.
ALTER TABLE attempts ADD COLUMN used TEXT;

-- The snapshots that the server has in full. One stays until `kept_until`, and while it is any job's inputs.
CREATE TABLE snapshots (
  user TEXT NOT NULL,
  manifest TEXT NOT NULL,
  kept_until INTEGER NOT NULL,
  PRIMARY KEY (user, manifest)
) STRICT, WITHOUT ROWID;
CREATE TABLE inputs (job INTEGER PRIMARY KEY, manifest TEXT NOT NULL) STRICT;
CREATE INDEX inputs_by_manifest ON inputs (manifest);
-- What was last collected from each task.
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
-- The jobs whose `notify` command is due, and with a problem, those for which it has failed.
CREATE TABLE notifications (job INTEGER PRIMARY KEY, user TEXT NOT NULL, problem TEXT) STRICT;
CREATE INDEX due_notifications ON notifications (user) WHERE problem IS NULL;

UPDATE definitions SET
  details = json_object('workdir', document ->> 'workdir', 'gang', json(iif(EXISTS (
    SELECT 1 FROM json_tree(document)
    WHERE key IN ('ranks', 'ranks_per_node', 'groups') AND type != 'null' AND path NOT LIKE '%.env'
  ), 'true', 'false'))),
  prerequisites = (SELECT json_group_array(json_object('on', value)) FROM json_each(prerequisites))
WHERE json_valid(document) AND json_valid(prerequisites);
INSERT INTO parameters
  SELECT job, 0, key / 256, json_group_object(CAST(key AS TEXT), json(value))
  FROM definitions, json_each(document, '$.each')
  WHERE json_valid(document) AND json_type(document, '$.each') = 'array' GROUP BY job, key / 256;
)sql"};

void replay_task_changes(Database& database) {
  TaskStore tasks(database);
  for (Rows rows =
           database.query("SELECT job, first, beyond, phase, attempts, failures, outgrown_memory, outgrown_option, 0 "
                          "FROM task_changes ORDER BY rowid");
       rows.next();) {
    const auto job = rows.column<JobId>();
    tasks.set(job, read_run(rows));
  }
  database.run_script("DROP TABLE task_changes");
}

}  // namespace

void migrate(Database& database) {
  const size_t version = database.value<size_t>("PRAGMA user_version").value_or(0);
  if (version > migrations.size()) {
    fail("the store has format {}, and this allot knows only up to {}; use a newer allot", version, migrations.size());
  }
  for (size_t next = version; next < migrations.size(); ++next) {
    database.run_script(fmt::format("BEGIN; {}", migrations.at(next)));
    if (next == 1) replay_task_changes(database);
    database.run_script(fmt::format("PRAGMA user_version = {}; COMMIT", next + 1));
  }
}

}  // namespace allot
