import { useMemo } from "preact/hooks";
import type { Conversion, Plan } from "../api/types";
import { useLive } from "../api/useLive";
import { useSettled } from "../ui/useSettled";
import { documentOf, type Draft } from "./draft";

/** The jobs that a draft describes, and the server's plan for them. */
export function useJobs({ source, fields, file }: Draft) {
  const settledFile = useSettled(file);
  const reading = source === "file" && settledFile.text.trim() !== "";
  const read = useLive<Conversion>(reading ? "/convert" : null, { body: settledFile });

  // By its text, so that the same file read again is not a new question.
  const documents = JSON.stringify(source === "form" ? [documentOf(fields)] : (read.data?.jobs ?? []));
  const jobs = useMemo(() => (JSON.parse(documents) as Conversion["jobs"]).map((job) => ({ job })), [documents]);
  const settledJobs = useSettled(jobs);
  const body = useMemo(() => ({ jobs: settledJobs }), [settledJobs]);
  const plan = useLive<Plan>(settledJobs.length > 0 ? "/plan" : null, { on: ["fleet"], body });

  return {
    jobs,
    /** The jobs are those of the draft as it now stands. */
    ready: jobs.length > 0 && (source === "form" ? !!fields.command?.trim() : file === settledFile && !read.stale),
    losses: read.data?.losses ?? [],
    warnings: read.data?.warnings ?? [],
    plan: { ...plan, error: read.error ?? plan.error },
  };
}
