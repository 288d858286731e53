import type { LucideIcon } from "lucide-preact";
import { useId } from "preact/hooks";

interface Props<T> {
  label: string;
  value: T;
  options: (readonly [value: T, label: string, icon?: LucideIcon])[];
  onChange: (value: T) => void;
}

/** One of a few, side by side. They are real radio buttons, so the keyboard needs nothing more. */
export function Choice<T extends string>({ label, value, options, onChange }: Props<T>) {
  const group = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map(([option, text, Icon]) => (
        <label key={option} title={Icon && text}>
          <input
            type="radio"
            name={group}
            aria-label={text}
            checked={option === value}
            onChange={() => onChange(option)}
          />
          {Icon ? <Icon /> : text}
        </label>
      ))}
    </div>
  );
}
