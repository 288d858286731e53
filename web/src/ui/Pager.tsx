import { ChevronLeft, ChevronRight } from "lucide-preact";
import { setParameters, useAddress } from "../address";

/** The server only pages forward, so the address keeps the cursor of each page on the way here. */
const useTrail = () => useAddress().parameters.pages?.split(",") ?? [];

export const useCursor = () => useTrail().at(-1);

export function Pager({ next }: { next: string | number | null }) {
  const trail = useTrail();
  if (trail.length === 0 && next === null) return null;
  const turnTo = (pages: (string | number | null)[]) => setParameters({ pages: pages.join() });
  return (
    <nav class="row pager" aria-label="Pages">
      <span class="muted">Page {trail.length + 1}</span>
      <button class="button" disabled={trail.length === 0} onClick={() => turnTo(trail.slice(0, -1))}>
        <ChevronLeft /> Previous
      </button>
      <button class="button" disabled={next === null} onClick={() => turnTo([...trail, next])}>
        Next <ChevronRight />
      </button>
    </nav>
  );
}
