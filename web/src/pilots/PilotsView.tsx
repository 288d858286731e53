import "./pilots.css";
import { Lock, RadioTower } from "lucide-preact";
import { nodeLink } from "../address";
import type { Overview, Pilot, PilotList, Site } from "../api/types";
import { useLive } from "../api/useLive";
import { number, sentence } from "../format";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";
import { Gauge } from "../ui/Meter";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Ago, Elapsed } from "../ui/Time";

const nodesShown = 3;

const liveThenNewest = (a: Pilot, b: Pilot) =>
  Number(a.ended_at !== null) - Number(b.ended_at !== null) || Number(b.id) - Number(a.id);

export function PilotsView({ overview }: { overview: Overview }) {
  const admin = overview.role === "admin";
  const { data, error } = useLive<PilotList>(admin ? "/pilots?ended=50" : null, {
    on: ["fleet"],
    every: 2000,
  });

  return (
    <Page title="Pilots" note="Nodes borrowed from other engines while work waits" error={error}>
      {!admin && <Empty Icon={Lock} title="Only admins can see pilots" />}
      {data?.sites.length === 0 && (
        <Empty Icon={RadioTower} title="No sites yet">
          Borrow nodes from Slurm, HTCondor, Kubernetes, Nomad, PBS or LSF: <code>allot pilot add site.yaml</code>
        </Empty>
      )}
      <div class="sites">
        {data?.sites.map((site) => (
          <SiteCard key={site.name} site={site} pilots={data.pilots} />
        ))}
      </div>
      {!!data?.pilots.length && (
        <div class="card table">
          <table class="folding pilots">
            <thead>
              <tr>
                {["Pilot", "State", "Site and kind", "Nodes and engine's id", "Requested", "Node-hours", "Reason"].map(
                  (heading) => (
                    <th key={heading}>{heading}</th>
                  ),
                )}
              </tr>
            </thead>
            <tbody>
              {data.pilots.toSorted(liveThenNewest).map((pilot) => (
                <PilotRow key={pilot.id} pilot={pilot} />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Page>
  );
}

function SiteCard({ site, pilots }: { site: Site; pilots: Pilot[] }) {
  const alive = pilots.filter((pilot) => pilot.site === site.name && pilot.ended_at === null).length;
  const tools = (
    <>
      <span class="chip">{site.engine}</span>
      <Badge state={site.state} />
    </>
  );
  return (
    <Card title={site.name} tools={tools}>
      <Gauge label="Pilots" amount={alive} total={site.max_pilots} text={`${alive} of at most ${site.max_pilots}`} />
      {site.budget !== null && (
        <Gauge
          label="Budget"
          amount={site.node_hours.held}
          total={site.budget}
          text={`${number(site.node_hours.held)} of ${number(site.budget)} node-hours`}
        />
      )}
      <dl class="figures">
        {(["asked", "held", "used"] as const).map((kind) => (
          <div key={kind}>
            <dt>{sentence(kind)}</dt>
            <dd>
              <strong>{number(site.node_hours[kind])}</strong> <small>node-hours</small>
            </dd>
          </div>
        ))}
      </dl>
      <Notice tone="warning">{site.reason}</Notice>
    </Card>
  );
}

function PilotRow({ pilot }: { pilot: Pilot }) {
  const { asked, held, used } = pilot.node_hours;
  return (
    <tr>
      <td data-label="Pilot">{pilot.id}</td>
      <td>
        <Badge state={pilot.state} />
      </td>
      <td class="prose name">
        {pilot.site} <small>{pilot.kind}</small>
      </td>
      <td class="prose name">
        <NodeLinks names={pilot.nodes.slice(0, nodesShown)} />
        {pilot.nodes.length > nodesShown && (
          <details>
            <summary>{pilot.nodes.length - nodesShown} more</summary>
            <NodeLinks names={pilot.nodes.slice(nodesShown)} />
          </details>
        )}
        {pilot.engine_id && <small>id {pilot.engine_id}</small>}
      </td>
      <td data-label="Requested">
        <Ago time={pilot.requested_at} />{" "}
        <small>
          lasted <Elapsed from={pilot.requested_at} to={pilot.ended_at} />
        </small>
      </td>
      <td class="prose cost" data-label="Node-hours">
        {number(asked)}&nbsp;asked, {number(held)}&nbsp;held, {number(used)}&nbsp;used
      </td>
      <td class="prose headline">{pilot.reason}</td>
    </tr>
  );
}

function NodeLinks({ names }: { names: string[] }) {
  return names.map((name) => (
    <a key={name} href={nodeLink(name)}>
      {name}
    </a>
  ));
}
