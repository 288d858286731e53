import { toneOf } from "./tones";

export function Badge({ state, children = state }: { state: string; children?: string }) {
  return (
    <span class="badge" data-tone={toneOf(state)}>
      {children}
    </span>
  );
}
