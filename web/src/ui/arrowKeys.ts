const directions: Partial<Record<string, [number, number]>> = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};

/** Moves among a container's `data-stop` elements, to the nearest that lies in the arrow's direction. */
export function onArrowKey(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const direction = directions[event.key];
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-stop]")];
  const origin = stops.find((stop) => stop === event.target)?.getBoundingClientRect();
  if (!direction || !origin || event.altKey || event.metaKey) return;
  event.preventDefault();

  const [right, down] = direction;
  const ahead = stops.flatMap((stop) => {
    const { x, y } = stop.getBoundingClientRect();
    const along = (x - origin.x) * right + (y - origin.y) * down;
    const aside = Math.abs((x - origin.x) * down + (y - origin.y) * right);
    return along > 1 ? { stop, distance: along + 4 * aside } : [];
  });
  ahead.sort((a, b) => a.distance - b.distance)[0]?.stop.focus();
}
