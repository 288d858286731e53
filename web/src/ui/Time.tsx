import { dateAndTime, duration } from "../format";
import { Store, useStore } from "../store";

const now = () => Date.now() / 1000;
const ticks = new Store(0);
setInterval(() => ticks.set(ticks.value + 1), 1000);

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from: number; to: number | null }) {
  useStore(ticks);
  return <>{duration(to === null ? Math.floor(now() - from) : to - from)}</>;
}

export function Ago({ time }: { time: number }) {
  useStore(ticks);
  const [largestUnit] = duration(Math.floor(now() - time)).split(" ");
  return <time title={dateAndTime(time)}>{largestUnit} ago</time>;
}
