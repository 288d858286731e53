import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

export function Empty({ Icon, title, children }: { Icon: LucideIcon; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}
