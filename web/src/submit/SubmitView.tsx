import "./submit.css";
import { useState } from "preact/hooks";
import { jobLink } from "../address";
import { post } from "../api/client";
import type { Overview, Receipt } from "../api/types";
import { useAction } from "../api/useAction";
import { count } from "../format";
import { useStore } from "../store";
import { Card } from "../ui/Card";
import { Choice } from "../ui/Choice";
import { Field } from "../ui/Field";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { draft, edit } from "./draft";
import { Forecast } from "./Forecast";
import { JobFile } from "./JobFile";
import { JobForm } from "./JobForm";
import { useJobs } from "./useJobs";

export function SubmitView({ overview }: { overview: Overview }) {
  const current = useStore(draft);
  const { jobs, ready, losses, warnings, plan } = useJobs(current);
  // Consent is to these very losses, and lapses if an edit brings others.
  const [accepted, setAccepted] = useState("");
  const lossy = losses.length > 0 && accepted === losses.join();
  const directory = overview.directory || current.directory.trim();
  const allowed = ready && directory !== "" && (losses.length === 0 || lossy);

  const submit = useAction(async () => {
    if (!allowed) return;
    const context = overview.directory ? undefined : { directory };
    const receipt = await post<Receipt>("/jobs", { key: crypto.randomUUID(), jobs, context, lossy });
    const [first, second] = receipt.jobs;
    location.hash = first && !second ? jobLink(first.id) : "/jobs";
  });

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit.run(event);
  }

  const sources = (
    <Choice
      label="Source"
      value={current.source}
      onChange={(source) => edit({ source })}
      options={[
        ["form", "Form"],
        ["file", "File"],
      ]}
    />
  );
  return (
    <Page title="New job" note="The plan follows what you type">
      <div class="submit" onKeyDown={onKeyDown}>
        <Card title="Request" tools={sources}>
          {current.source === "form" ? <JobForm fields={current.fields} /> : <JobFile file={current.file} />}
          {!overview.directory && (
            <Field
              label="Directory"
              placeholder="/data/run"
              hint="Where its tasks run. They get only the environment that the job sets."
              value={current.directory}
              onInput={(directory) => edit({ directory })}
            />
          )}
          {warnings.map((warning) => (
            <Notice tone="neutral">{warning}</Notice>
          ))}
          {losses.length > 0 && (
            <Notice tone="warning">
              <strong>allot cannot honour all of this file</strong>
              {losses.map((loss) => (
                <p>{loss}</p>
              ))}
              <label class="row consent">
                <input type="checkbox" checked={lossy} onChange={() => setAccepted(lossy ? "" : losses.join())} />
                Submit it without these
              </label>
            </Notice>
          )}
          <Notice tone="bad">{submit.error}</Notice>
          <div class="spread">
            <small class="clipped">{overview.directory && `Runs in ${overview.directory}`}</small>
            <button
              class="button primary"
              disabled={!allowed || submit.busy}
              aria-keyshortcuts="Control+Enter"
              onClick={submit.run}
            >
              Submit {jobs.length > 1 ? count(jobs.length, "job") : "job"} <kbd aria-hidden="true">Ctrl ↵</kbd>
            </button>
          </div>
        </Card>
        <Card title="Plan" class="plan">
          <Notice tone="bad">{plan.error}</Notice>
          {!plan.error &&
            (plan.data ? <Forecast plan={plan.data} /> : <p class="empty">Where it would land shows here.</p>)}
        </Card>
      </div>
    </Page>
  );
}
