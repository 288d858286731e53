import { useId } from "preact/hooks";

interface Props {
  label: string;
  value: string;
  onInput: (value: string) => void;
  placeholder?: string;
  hint?: string;
  type?: "text" | "password";
  /** Makes it a field of several lines. */
  rows?: number;
  /** Makes it a choice among these, or the placeholder. */
  choices?: string[];
}

export function Field({ label, value, onInput, placeholder, hint, type = "text", rows, choices }: Props) {
  const id = useId();
  const common = {
    id,
    value,
    spellcheck: false,
    autocomplete: "off",
    "aria-describedby": hint && `${id}-hint`,
    onInput: (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {choices ? (
        <select {...common}>
          <option value="">{placeholder}</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...common} rows={rows} placeholder={placeholder} />
      ) : (
        <input {...common} type={type} placeholder={placeholder} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}
