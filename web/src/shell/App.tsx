import "./shell.css";
import { Compass } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { useAddress } from "../address";
import { token } from "../api/client";
import { followEvents } from "../api/events";
import type { Overview } from "../api/types";
import { useLive } from "../api/useLive";
import { JobView } from "../jobs/JobView";
import { useStore } from "../store";
import { Empty } from "../ui/Empty";
import { Notice } from "../ui/Notice";
import { onShortcut } from "./shortcuts";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { views } from "./views";

export function App() {
  const bearer = useStore(token);
  return bearer ? <Portal key={bearer} /> : <SignIn />;
}

function Portal() {
  const { data: overview, error } = useLive<Overview>("/overview", { on: ["jobs", "fleet"] });

  useEffect(() => {
    const left = new AbortController();
    void followEvents(left.signal);
    addEventListener("keydown", onShortcut, { signal: left.signal });
    return () => left.abort();
  }, []);

  return (
    <div class="portal">
      <Sidebar overview={overview} />
      <main>{overview ? <CurrentView overview={overview} /> : <Notice tone="bad">{error}</Notice>}</main>
    </div>
  );
}

function CurrentView({ overview }: { overview: Overview }) {
  const { path } = useAddress();
  // Only digits pass, so that no link can steer a request to another route.
  const job = /^\/jobs\/(\d+)$/.exec(path)?.[1];
  if (job) return <JobView key={job} id={job} overview={overview} />;
  const View = views.find((view) => view.path === path)?.View;
  return View ? <View overview={overview} /> : <Empty Icon={Compass} title="There is no such page" />;
}
