// What the server answers, as in src/protocol/views.h. Times are seconds since 1970.

export const states = ["running", "queued", "succeeded", "failed", "cancelled"] as const;
export type State = (typeof states)[number];
export type TaskCounts = Record<State, number>;

export interface Overview {
  user: string;
  role: "admin" | "user";
  version: string;
  /** Where the session's jobs run; empty for a pasted token. */
  directory: string;
  nodes: number;
  nodes_up: number;
  devices: number;
  reserved: number;
  unhealthy: number;
  unfinished_jobs: number;
  running_tasks: number;
  waiting_tasks: number;
}

export interface Job {
  id: string;
  name: string;
  state: State;
  tasks: TaskCounts;
  options: string[];
  /** Empty for another user's. */
  command: string[];
  priority: number;
  submitted_at: number;
  ended_at: number | null;
  user: string;
  tenant: string;
}

export interface JobPage {
  jobs: Job[];
  next: string | null;
}

export interface JobStatus extends Job {
  reason: string;
  sample: Task[];
  ports: { task: string; name: string; host: string; port: number }[];
}

export interface Task {
  id: string;
  index: number;
  state: State;
  /** From 1; 0 if it has had none. */
  attempt: number;
  node: string | null;
  option: number | null;
  devices: string[];
  exit_code: number | null;
  cause: string;
  started_at: number | null;
  ended_at: number | null;
}

export interface TaskPage {
  tasks: Task[];
  next: number | null;
}

export interface AttemptPage {
  attempts: { id: number; attempt: number }[];
}

export interface OptionReport {
  option: number;
  wanted: string;
  verdict: "fits" | "busy" | "held" | "patient" | "never";
  summary: string;
  findings: { nodes: string; offered: string; held_by: string }[];
  other_nodes: number;
  help: string[];
}

export interface Why {
  summary: string;
  options: OptionReport[];
}

export interface PlannedTask {
  index: number;
  node: string;
  option: number;
  devices: { index: number; id: string; type: string; model: string; share: number }[];
}

export interface PlannedJob {
  name: string;
  placed: boolean;
  reasons: string[];
  tasks: PlannedTask[];
  waiting: number;
  options: OptionReport[];
}

export interface Plan {
  jobs: PlannedJob[];
  warnings: string[];
}

/** A job, as it is written in a job file. */
export type JobDocument = Record<string, unknown>;

export interface Conversion {
  jobs: JobDocument[];
  losses: string[];
  warnings: string[];
}

export interface Receipt {
  jobs: { id: string }[];
}

export interface Device {
  node: string;
  index: number;
  id: string;
  vendor: string;
  type: string;
  model: string;
  memory_mib: number;
  health: string;
  reason: string;
  declared: boolean;
  /** From 0 to 1. */
  reserved: number;
  held_by: string[];
  outsiders: { holder: string; memory_mib: number }[];
  used_mib: number | null;
  load_percent: number | null;
  temperature_celsius: number | null;
  power_watts: number | null;
  errors: number | null;
}

export interface Node {
  name: string;
  state: "up" | "drained" | "leaving" | "away";
  reason: string;
  declared: boolean;
  cpus: number;
  free_cpus: number;
  memory_mib: number;
  free_memory_mib: number;
  tasks: number;
  attributes: Record<string, string | number | boolean | string[]>;
  devices: Device[];
}

export interface Cell {
  name: string;
  model: string;
  size: number;
  sound: boolean;
  nodes: string[];
  devices: string[];
}

export interface Tenant {
  name: string;
  members: string[];
  cells: Cell[];
  devices: number;
  own: number;
  unowned: number;
  borrowed: number;
  waiting: number;
  short_of: string;
}

export interface Site {
  name: string;
  engine: string;
  state: string;
  reason: string;
  max_pilots: number;
}

export interface Pilot {
  id: string;
  site: string;
  kind: string;
  state: string;
  engine_id: string;
  reason: string;
  nodes: string[];
  requested_at: number;
  ended_at: number | null;
}

export interface Sample {
  at: number;
  devices: number;
  reserved: number;
  load_percent: number | null;
  running_tasks: number;
  waiting_tasks: number;
  started: number;
  mean_wait: number | null;
}

export interface History {
  step: number;
  samples: Sample[];
}

export interface Usage {
  tenant: string;
  user: string;
  model: string;
  jobs: number;
  device_seconds: number;
}
