import "./reports.css";
import { Lightbulb } from "lucide-preact";
import { jobLink } from "../address";
import type { OptionReport } from "../api/types";
import { count, sentence } from "../format";
import { Badge } from "../ui/Badge";

/** For each option: what it wants, what the nodes offer, who holds that, and what would help. */
export function Reports({ reports }: { reports: OptionReport[] }) {
  return (
    <ol class="reports">
      {reports.map(({ option, wanted, verdict, summary, findings, other_nodes, help }) => (
        <li key={`${option} ${wanted}`}>
          <div class="report-heading">
            <span class="chip">Option {option}</span>
            <code>{wanted}</code>
            <Badge state={verdict}>{summary}</Badge>
          </div>
          <dl class="facts">
            {findings.map(({ nodes, offered, held_by }) => (
              <>
                <dt>{nodes}</dt>
                <dd>
                  {offered}
                  {held_by && <>; held by {withJobLinks(held_by)}</>}
                </dd>
              </>
            ))}
          </dl>
          {other_nodes > 0 && <small>And {count(other_nodes, "node")} that would miss by more.</small>}
          {help.map((advice) => (
            <p key={advice} class="advice">
              <Lightbulb /> {sentence(advice)}
            </p>
          ))}
        </li>
      ))}
    </ol>
  );
}

/** Links the ids in a phrase such as "jobs 3, 4 and 2 more". */
const withJobLinks = (phrase: string) =>
  phrase
    .split(/(?<=\bjobs? (?:\d+, )*)(\d+)/)
    .map((part, position) => (position % 2 ? <a href={jobLink(part)}>{part}</a> : part));
