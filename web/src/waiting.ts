/** Waits so long, or until the signal. Says whether to go on. */
export function sleep(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve(!signal.aborted);
    }
  });
}

/** Waits until someone can see the page, or until the signal. Says whether to go on. */
export async function whenVisible(signal: AbortSignal): Promise<boolean> {
  while (document.hidden && !signal.aborted) await sleep(250, signal);
  return !signal.aborted;
}
