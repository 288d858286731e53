import type { JobDocument } from "../api/types";
import { Store } from "../store";

export interface Draft {
  source: "form" | "file";
  /** As typed, by their keys in a job file. */
  fields: Record<string, string>;
  file: { name: string; text: string };
  /** Where the jobs run, if the session does not say. */
  directory: string;
}

/** Kept outside the view, so that a look at the fleet does not lose it. */
export const draft = new Store<Draft>({ source: "form", fields: {}, file: { name: "job", text: "" }, directory: "" });

export const edit = (changes: Partial<Draft>) => draft.set({ ...draft.value, ...changes });

function variableOf(line: string): [string, string] {
  const [name = "", ...value] = line.split("=");
  return [name.trim(), value.join("=")];
}

/** Values stay text, since the server reads them as it reads a job file, and says best what is wrong. */
export function documentOf({ env = "", ...fields }: Draft["fields"]): JobDocument {
  const filled = Object.entries(fields).flatMap(([key, value]) => (value.trim() ? [[key, value.trim()] as const] : []));
  const variables = env.split("\n").filter((line) => line.trim());
  return { ...Object.fromEntries(filled), env: Object.fromEntries(variables.map(variableOf)) };
}
