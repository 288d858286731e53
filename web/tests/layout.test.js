import assert from "node:assert/strict";
import { node, portalTest, region, sees } from "./portal.js";

const nodes = Array.from({ length: 12 }, (_, n) =>
  node(`gpu-h100-building7-rack12-node-${n}`, "nvidia", "gpu", "H100", 8, "80GiB"),
);
const group = "@computer-vision-research-staff";
const name = "resnet50-imagenet-lr0.1-batch256-seed3";

/** The text of whatever is wider than its box, and so is cut off or runs into its neighbour. */
const cutOff = (page) =>
  page
    .locator("html, main :is(h1, h2, td, td *, label, .node-name, .table)")
    .evaluateAll((boxes) =>
      boxes
        .filter((box) => box.scrollWidth > box.clientWidth + 1 && box.clientWidth > 0)
        .map((box) => box.textContent.slice(0, 80)),
    );

portalTest(
  "names, reasons and labels can be read at any width",
  async ({ allot, page, visit }) => {
    allot.submit({ name, devices: "2 gpu, memory >= 80GB, linked else 4 gpu else none", command: "sleep 600" });
    allot.run("limit", "set", group, "--devices", "8", "--time", "unlimited");
    // Ended pilots come from the server first. Making real ones would take too long.
    const pilot = {
      site: "university-hpc-building7-gpu-partition",
      kind: "h100-sxm5-80gb-eight-way-infiniband",
      engine_id: "4711",
      nodes: nodes.map((each) => each.name),
      requested_at: 0,
      node_hours: { asked: 1, held: 1, used: 0.5 },
    };
    const reason = "sbatch: error: Batch job submission failed: Invalid account or account/partition combination";
    const pilots = [
      { ...pilot, id: "1", state: "ended", reason, ended_at: 60 },
      { ...pilot, id: "2", state: "running", reason: "", ended_at: null },
      { ...pilot, id: "3", state: "ended", reason, ended_at: 60 },
    ];
    await page.route("**/api/v1/pilots*", (route) => route.fulfill({ json: { sites: [], pilots } }));

    for (const [path, text] of [
      ["/", name],
      ["/jobs", name],
      ["/timeline", nodes[0].name],
      ["/limits", group],
      ["/pilots", reason],
    ]) {
      await visit(path);
      await sees(page.locator(".job-list, tbody, .timeline"), text);
      for (const width of [1440, 1280, 1024, 390]) {
        await page.setViewportSize({ width, height: 800 });
        assert.deepEqual(await cutOff(page), [], `${path} at ${width}`);
      }
    }
    assert.deepEqual(await page.locator("td:first-child").allTextContents(), ["2", "3", "1"]);

    await visit("/");
    await page.getByRole("link", { name: nodes[0].name }).click();
    const panel = await region(page, nodes[0].name).boundingBox();
    assert.ok(panel.y >= 0 && panel.y < 600, `The panel is at ${panel.y}`);

    await visit("/trends");
    const label = await page.locator(".chart text").first().boundingBox();
    assert.ok(label.height >= 11, `A label is ${label.height} high`);
  },
  { fleet: { nodes } },
);
