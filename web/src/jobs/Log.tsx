import { useLayoutEffect, useRef } from "preact/hooks";
import { Notice } from "../ui/Notice";
import { useLog } from "./useLog";

export function Log({ task, attempt, channel }: { task: string; attempt: number; channel: string }) {
  const { text, cut, complete, error } = useLog(`/jobs/${task}/attempts/${attempt}/log`, channel);
  const screen = useRef<HTMLPreElement>(null);
  const following = useRef(true);

  useLayoutEffect(() => {
    if (following.current) screen.current?.scrollTo(0, screen.current.scrollHeight);
  }, [text]);

  // Whoever scrolls up to read is left there, until they come back to the end.
  function onScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: HTMLElement }) {
    following.current = scrollHeight - scrollTop - clientHeight < 24;
  }

  return (
    <>
      <Notice tone="bad">{error}</Notice>
      <pre
        ref={screen}
        class="terminal log"
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        onScroll={onScroll}
      >
        {text || <span class="muted">{complete ? "It printed nothing." : "Nothing yet…"}</span>}
      </pre>
      {cut && (
        <small>
          This is the end of a long log. <code>allot logs {task}</code> prints it all.
        </small>
      )}
    </>
  );
}
