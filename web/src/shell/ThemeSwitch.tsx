import { Monitor, Moon, Sun } from "lucide-preact";
import { rememberedStore, useStore } from "../store";
import { Choice } from "../ui/Choice";

const theme = rememberedStore("allot.theme");
const apply = (scheme: string) => (document.documentElement.style.colorScheme = scheme);
theme.listeners.add(apply);
apply(theme.value);

export function ThemeSwitch() {
  return (
    <Choice
      label="Theme"
      value={useStore(theme)}
      onChange={(scheme) => theme.set(scheme)}
      options={[
        ["", "As the system", Monitor],
        ["light", "Light", Sun],
        ["dark", "Dark", Moon],
      ]}
    />
  );
}
