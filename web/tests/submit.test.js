import assert from "node:assert/strict";
import { join } from "node:path";
import { button, field, portalTest, region, sees, seesState } from "./portal.js";
import { root } from "./rehearsal.js";

portalTest("the plan follows what is typed, and submits nothing", async ({ allot, page, visit }) => {
  await visit("/submit");
  const plan = region(page, "Plan");
  const devices = field(page, "Devices");

  await devices.fill("tpu else 0.5 hpu");
  await sees(plan, "Task 0 · option 2 · Gaudi 2 · 50%");
  await devices.fill("3 gpu");
  await sees(plan, "Nothing known could fit it");
  await sees(plan, "has only 2 H100");
  await devices.fill("gpu, memory >= 80");
  await sees(plan.getByRole("alert"), "unit");

  assert.ok(await button(page, "Submit job").isDisabled());
  assert.deepEqual(allot.json("jobs").jobs, []);
});

portalTest("a Nomad file is planned and submitted", async ({ allot, page, visit }) => {
  await visit("/submit");
  await field(page, "File").check();
  await page.getByLabel("Choose a file").setInputFiles(join(root, "examples/formats/fallback.nomad.hcl"));
  await sees(region(page, "Plan"), "hopper");
  await button(page, "Submit job").click();
  await seesState(page, /running|succeeded/);
  assert.equal(allot.json("tasks", "1").tasks[0].node, "hopper");
});

portalTest("a file with losses needs consent, and a broken one is refused", async ({ allot, page, visit }) => {
  await visit("/submit");
  await field(page, "File").check();
  await field(page, "Text").fill("comand: [true]");
  await sees(page.getByRole("alert"), "comand");
  assert.ok(await button(page, "Submit job").isDisabled());

  await field(page, "Text").fill(`job "lossy" {
    type = "batch"
    group "main" {
      task "main" {
        driver = "raw_exec"
        config { command = "true" }
        vault { policies = ["secrets"] }
      }
    }
  }`);
  await sees(page.getByRole("note"), "vault");
  assert.ok(await button(page, "Submit job").isDisabled());
  await field(page, "Submit it without these").check();
  await button(page, "Submit job").click();
  await seesState(page, "succeeded");
  assert.equal(allot.json("jobs").jobs.length, 1);
});
