import { useEffect, useState } from "preact/hooks";
import stripAnsi from "strip-ansi";
import { withQuery } from "../address";
import { messageOf, request } from "../api/client";
import { sleep, whenVisible } from "../waiting";

/** In characters. A page that kept all of a long log would crawl. */
const mostKept = 200_000;

/** As a terminal would leave it: a progress bar that redraws its line shows once. */
const overwrite = (text: string) =>
  text
    .split("\n")
    .map((line) => line.slice(line.replace(/\r$/, "").lastIndexOf("\r") + 1))
    .join("\n");

interface Log {
  text: string;
  /** Its beginning has been dropped. */
  cut: boolean;
  complete: boolean;
  error?: string;
}

/** Follows the end of an attempt's log. */
export function useLog(route: string, channel: string): Log {
  const [log, setLog] = useState<Log>({ text: "", cut: false, complete: false });

  useEffect(() => {
    const left = new AbortController();
    const { signal } = left;
    void (async () => {
      const decoder = new TextDecoder();
      let [text, cut, complete, from] = ["", false, false, "0"];
      while (!complete && (await whenVisible(signal))) {
        let error: string | undefined;
        try {
          const response = await request(withQuery(route, { channel, from }), { signal });
          text = overwrite(text + decoder.decode(await response.arrayBuffer(), { stream: true }));
          cut ||= text.length > mostKept;
          text = text.slice(-mostKept);
          from = response.headers.get("Allot-Next") ?? from;
          if (response.headers.get("Allot-More") === "true") continue;
          complete = response.headers.get("Allot-Ended") === "true";
        } catch (failure) {
          error = messageOf(failure);
        }
        if (!signal.aborted) setLog({ text: stripAnsi(text), cut, complete, error });
        await sleep(700, signal);
      }
    })();
    return () => left.abort();
  }, [route, channel]);

  return log;
}
