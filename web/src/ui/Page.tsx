import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Notice } from "./Notice";

interface Props {
  title: string;
  /** Goes beside the title. */
  note?: ComponentChildren;
  tools?: ComponentChildren;
  error?: string;
  children?: ComponentChildren;
}

export function Page({ title, note, tools, error, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = `${title} · allot`;
    // As on a page that has just loaded, the keyboard and screen readers start from the top.
    heading.current?.focus();
  }, [title]);

  return (
    <div class="page">
      <header class="page-header">
        <h1 ref={heading} tabIndex={-1} class="clipped">
          {title}
        </h1>
        <div class="row muted">{note}</div>
        <div class="row tools">{tools}</div>
      </header>
      <Notice tone="bad">{error}</Notice>
      {children}
    </div>
  );
}
