import assert from "node:assert/strict";
import { field, heading, nodes, portalTest, region, sees } from "./portal.js";

const looks = (scope) => scope.locator(".tiles .tile").evaluateAll((tiles) => tiles.map((tile) => tile.dataset.look));

portalTest("the map follows shares, holders and health", async ({ allot, page }) => {
  const gaudi = page.getByRole("link", { name: /^gaudi/ });
  await gaudi.waitFor();
  assert.deepEqual(await looks(gaudi), ["free", "free", "free", "free"]);

  allot.run("devices", "drain", "gaudi:3", "--reason", "new fan");
  allot.submit([
    { name: "whole", devices: "hpu, index == 0", command: "sleep 600" },
    { name: "quarter", devices: "0.25 hpu, index == 1", command: "sleep 600" },
  ]);
  await sees(region(page, "Holding devices"), "quarter");
  assert.deepEqual(await looks(gaudi), ["reserved", "shared", "free", "out"]);

  await gaudi.click();
  const panel = region(page, "gaudi");
  await sees(panel.getByRole("listitem").filter({ hasText: /hpu 1.*25% reserved/ }), "quarter");
  await sees(panel, "new fan");
  assert.doesNotMatch(await panel.innerText(), /gpu/i);

  await page.getByRole("searchbox").fill("nvidia");
  await heading(page, "Gaudi 2").waitFor({ state: "detached" });
  assert.deepEqual(await looks(page.locator(".fleet-map")), ["free", "free"]);
});

portalTest("readings and faults are shown", async ({ page, visit }) => {
  // Declared devices report nothing, so readings are added to the server's own answer.
  await page.route("**/api/v1/nodes", async (route) => {
    const json = await (await route.fetch()).json();
    const [busy, broken] = json.nodes.find(({ name }) => name === "hopper").devices;
    Object.assign(busy, { load_percent: 87, used_mib: 20480, outsiders: [{ holder: "blender", memory_mib: 512 }] });
    Object.assign(broken, { health: "faulty", reason: "Xid 79" });
    await route.fulfill({ json });
  });
  await visit("/?node=hopper");
  await page.reload();
  for (const text of ["87%", "20 GiB of 79.6 GiB", "blender holds 512 MiB", "Xid 79"]) {
    await sees(region(page, "hopper"), text);
  }
  const hopper = page.getByRole("link", { name: /^hopper/ });
  assert.deepEqual(await looks(hopper), ["outside", "faulty"]);
  await field(page, "Load").check();
  await hopper.locator("[data-text='87%']").waitFor();
  await field(page, "Memory").check();
  await hopper.locator("[data-text='25%']").waitFor();
});

const tenants = [
  { name: "vision", cells: [{ model: "H100", size: 2 }] },
  { name: "speech", cells: [{ model: "Gaudi 2", size: 4 }] },
];

portalTest(
  "tenants are shown against their cells",
  async ({ allot, page, visit }) => {
    allot.submit([
      { tenant: "vision", devices: "gpu", command: "sleep 600" },
      { tenant: "vision", borrow: "allowed", devices: "3 hpu", command: "sleep 600" },
    ]);
    await visit("/tenants");
    await sees(region(page, "vision"), "1 of its 2 devices in use");
    await sees(region(page, "vision"), "3 borrowed");
    const lent = region(page, "speech").locator("[data-lent]");
    await lent.first().waitFor();
    assert.equal(await lent.count(), 3);
  },
  { fleet: { nodes, tenants } },
);

portalTest("a pilot appears with its node", async ({ allot, page, visit }) => {
  await visit("/pilots");
  await sees(page, "No sites yet");
  const kind = { name: "card", cpus: 1, devices: [{ vendor: "acme", type: "fpga", model: "Z1" }] };
  allot.run("pilot", "add", allot.write("site.json", { name: "annex", engine: "ssh", declared: true, nodes: [kind] }));
  allot.submit({ devices: "fpga", command: "sleep 600" });

  await sees(region(page, "annex"), "1 of at most 1");
  await page.getByRole("link", { name: "annex.1" }).click();
  await sees(region(page, "annex.1"), "fpga 0");
});

portalTest("trends chart use and waiting", async ({ allot, page, visit }) => {
  allot.submit({ devices: "2 gpu", array: "0-3", command: "sleep 600" });
  await visit("/trends?last=15m");
  await sees(region(page, "Devices"), "6 in all");
  await sees(region(page, "Tasks"), /[1-3](\.\d)? waiting/);
  await page.getByRole("img", { name: "Wait before starting over time" }).waitFor();
  await sees(page.getByRole("table", { name: "Usage" }), "H100");
});
