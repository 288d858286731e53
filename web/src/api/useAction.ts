import { useState } from "preact/hooks";
import { messageOf } from "./client";

/** Something that a form asks of the server: once at a time, and with its refusal kept to be shown. */
export function useAction(action: () => Promise<void>) {
  const [{ busy, error }, setProgress] = useState<{ busy: boolean; error?: string }>({ busy: false });

  function run(event: Event) {
    event.preventDefault();
    if (busy) return;
    setProgress({ busy: true });
    action().then(
      () => setProgress({ busy: false }),
      (failure: unknown) => setProgress({ busy: false, error: messageOf(failure) }),
    );
  }
  return { run, busy, error };
}
