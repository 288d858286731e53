import { createParser } from "eventsource-parser";
import { Store } from "../store";
import { sleep, whenVisible } from "../waiting";
import { request } from "./client";

/** What a view can depend on: the fleet, any job, or one job. */
export type Topic = "fleet" | "jobs" | `job ${string}`;

/** Has an event for each topic that changes, and `hello` when anything may have. */
export const changes = new EventTarget();
export const connected = new Store(true);

export const announce = (topic: Topic | "hello") => void changes.dispatchEvent(new Event(topic));

/** Reads with `fetch`, since an EventSource cannot send a token. */
async function readEvents(signal: AbortSignal) {
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === "hello") connected.set(true);
      if (event === "hello" || event === "fleet") announce(event);
      if (event !== "job") return;
      announce("jobs");
      announce(`job ${(JSON.parse(data) as { id: string }).id}`);
    },
  });
  const { body } = await request("/events", { signal });
  await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
}

/** Follows the server until `stop`. A hidden tab lets go, as a browser allows only six connections to one server. */
export async function followEvents(stop: AbortSignal) {
  while (await whenVisible(stop)) {
    const hidden = new AbortController();
    const signal = AbortSignal.any([stop, hidden.signal]);
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal });
    await readEvents(signal).catch(() => undefined); // However it ends, the remedy is to connect again.
    if (!signal.aborted) connected.set(false);
    hidden.abort();
    await sleep(document.hidden ? 0 : 1000, stop);
  }
}
