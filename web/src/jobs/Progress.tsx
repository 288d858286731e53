import type { State, TaskCounts } from "../api/types";
import { number, sum } from "../format";
import { Meter, type Part } from "../ui/Meter";
import { toneOf } from "../ui/tones";

/** What has ended comes first, so that the bar fills from the left. */
const order: State[] = ["succeeded", "failed", "cancelled", "running", "queued"];

export const totalOf = (tasks: TaskCounts) => sum(Object.values(tasks));

export const partsOf = (tasks: TaskCounts): Part[] =>
  order
    .filter((state) => tasks[state] > 0)
    .map((state) => ({ label: state, amount: tasks[state], tone: toneOf(state), faint: state === "queued" }));

export function Progress({ tasks }: { tasks: TaskCounts }) {
  const total = totalOf(tasks);
  return (
    <div class="progress">
      <Meter parts={partsOf(tasks)} total={total} />
      <small>
        {number(total - tasks.queued - tasks.running)} / {number(total)}
      </small>
    </div>
  );
}
