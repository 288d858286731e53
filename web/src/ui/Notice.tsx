import type { ComponentChildren } from "preact";
import type { Tone } from "./tones";

/** Shows nothing if there is nothing to say. */
export function Notice({ tone, children }: { tone: Tone; children?: ComponentChildren }) {
  if (!children) return null;
  // The server's messages of several lines point at a column, which needs a fixed width.
  const aligned = typeof children === "string" && children.includes("\n");
  return (
    <div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : "note"}>
      {aligned ? <pre>{children}</pre> : children}
    </div>
  );
}
