import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";
import { Ridge, RidgeError } from "ridge3d";
import { Quaternion, Vector3 } from "three";

const yard = await readFile("page/yard.gltf");

async function withYard() {
  const ridge = await Ridge.create();
  ridge.addFile("yard.gltf", yard);
  const template = ridge.loadTemplate("yard.gltf");
  ridge.spawn(template);
  const barrel = ridge.find("Barrel-rigid");
  return { ridge, template, barrel, body: ridge.bodyOf(barrel) };
}

test("a bad handle, buffer or number throws Ridge's message and changes nothing", async () => {
  const { ridge, barrel, body } = await withYard();
  const [gone, other] = [ridge.createNode("Gone"), await withYard()];
  ridge.despawn(gone);
  const checksum = ridge.checksum();
  for (const [call, kind, words] of [
    [() => ridge.despawn(gone), RidgeError, /Gone/],
    [() => ridge.despawn(barrel + (1n << 24n)), RidgeError, /Node/],
    [() => ridge.despawn(body), RidgeError, /Body handle used as Node/],
    [() => ridge.spawn(other.template), RidgeError, /Template/],
    [() => ridge.readPoses([body], new Float32Array(6)), RidgeError, /too small/],
    [() => ridge.writePoses([body, barrel], new Float32Array([0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1])), RidgeError, /Node/],
    [() => ridge.setVelocity(body, { x: NaN }), RidgeError, /NaN/],
    [() => ridge.loadTemplate("absent.glb"), RidgeError, /absent.glb/],
    [() => ridge.useFolder("."), RidgeError, /not supported/],
    [() => ridge.despawn(Number(barrel)), TypeError, /despawn, in node: .* not a bigint/],
    [() => ridge.despawn(barrel + (1n << 64n)), TypeError, /64 bits/],
    [() => ridge.createBody({ mas: 3 }), TypeError, /mas is not one of kind, mass/],
    [() => ridge.createBody({ kind: "soft" }), TypeError, /dynamic, kinematic/],
    [() => ridge.setVelocity(body, [1, 2, 3]), TypeError, /x, y, z/],
    [() => ridge.keepHistory(-1), TypeError, /whole number/],
    [() => ridge.find("a\0b"), TypeError, /zero/],
  ]) {
    assert.throws(call, (error) => error instanceof kind && words.test(error.message), String(call));
  }
  assert.equal(ridge.checksum(), checksum);
  assert.deepEqual(Object.getOwnPropertyNames(ridge), []);
});

test("a signal carries bytes, and a snapshot answers for a node that is gone", async () => {
  const { ridge, barrel } = await withYard();
  ridge.setComponent(barrel, "gold", new Uint8Array([7]));
  const before = ridge.snapshot();
  ridge.raiseSignalWith("burst", barrel, { y: 1 }, new Uint8Array([4, 2]));
  ridge.despawn(barrel);
  ridge.step();
  assert.equal(ridge.signalName(ridge.events()[0].signal), "burst");
  assert.deepEqual([...ridge.eventPayload(0)], [4, 2]);
  assert.equal(ridge.news()[0].kind, "added");
  assert.deepEqual([...ridge.newsPayload(0)], [4, 2]);
  assert.deepEqual(ridge.pastWorldTransformOf(before, barrel).translation, { x: 4, y: 1.5, z: -4 });
  assert.deepEqual([...ridge.pastComponent(before, barrel, "gold")], [7]);
});

test("a save opens on a changed scene, unless it must be exact", async () => {
  const { ridge: first, barrel } = await withYard();
  const save = first.save(false);
  const changed = JSON.parse(yard.toString());
  changed.nodes.pop();
  changed.scenes[0].nodes.pop();
  const ridge = await Ridge.create();
  ridge.addFile("yard.gltf", new TextEncoder().encode(JSON.stringify(changed)));
  ridge.loadTemplate("yard.gltf");
  assert.throws(() => ridge.loadSaveWith(save, { exact: true }), { kind: "badFile" });
  assert.equal(ridge.loadSaveWith(save).patched, 1);
  assert.deepEqual(ridge.patchedNodes(0).at(-1), { node: barrel, kind: "removed" });
  assert.equal(ridge.patchedRemovedPath(0, barrel), "Barrel-rigid");
});

test("a refused call has a kind", async () => {
  const { ridge, barrel, body } = await withYard();
  const gone = ridge.createNode("Gone");
  ridge.despawn(gone);
  for (const [call, kind] of [
    [() => ridge.despawn(gone), "staleHandle"],
    [() => ridge.despawn(body), "badArgument"],
    [() => ridge.component(barrel, "absent"), "notFound"],
    [() => ridge.removeFile("absent.glb"), "notFound"],
    [() => ridge.loadSave(new Uint8Array(4), false), "badFile"],
    [() => ridge.useFolder("."), "unavailable"],
  ]) {
    assert.throws(call, { name: "RidgeError", kind }, String(call));
  }
});

test("values cross exactly, also while the memory grows", async () => {
  const { ridge, barrel, body } = await withYard();
  const node = ridge.createNode("Étoile ★", { translation: new Vector3(1, 2, 3), rotation: new Quaternion(0, 1, 0, 0), scale: { x: 2 } });
  assert.equal(ridge.nameOf(node), "Étoile ★");
  assert.deepEqual(ridge.transformOf(node), {
    translation: { x: 1, y: 2, z: 3 },
    rotation: { x: 0, y: 1, z: 0, w: 0 },
    scale: { x: 2, y: 1, z: 1 },
  });
  const large = Uint8Array.from({ length: 8e6 }, (_, at) => at % 251);
  ridge.setComponent(barrel, "large", large);
  assert.deepEqual([ridge.component(barrel, "large"), ridge.nodesWith("large")], [large, BigUint64Array.of(barrel)]);

  const poses = new Float32Array(8).fill(9);
  ridge.writePoses([body], [1, 5, 1, 0, 0, 0, 1]);
  ridge.readPoses(BigUint64Array.of(body), poses);
  assert.deepEqual([...poses], [1, 5, 1, 0, 0, 0, 1, 9]);
});

test("the feed leaves no ghosts, and the world keeps what it uses", async () => {
  const { ridge, template, barrel } = await withYard();
  const shown = new Set();
  const follow = () => {
    for (const { node, added } of ridge.pollChanges(1)) assert.ok(added ? !shown.has(node) && shown.add(node) : shown.delete(node));
    return shown.size;
  };
  const before = ridge.snapshot();
  assert.equal(follow(), 5);
  ridge.spawn(template);
  ridge.despawn(barrel);
  ridge.freeTemplate(template);
  assert.equal(follow(), 9);
  ridge.restore(before);
  assert.equal(follow(), 5);
  const matrix = new Float32Array(16);
  ridge.readMatrices(ridge.movedNodes(), matrix);
  assert.deepEqual([ridge.fileOf(barrel), ...matrix.slice(12)], ["yard.gltf", 4, 1.5, -4, 1]);
});

test("events, queries into the past and paths", async () => {
  const { ridge, barrel } = await withYard();
  const [snapshot, map] = [ridge.snapshot(), ridge.createMap()];
  for (let tick = 0; tick < 60; tick++) ridge.step();
  const [{ kind, event }] = ridge.news();
  assert.deepEqual([kind, event.kind, [event.first, event.second].includes(barrel)], ["added", "touched", true]);
  const top = (query) => ridge.castRay({ x: 4, y: 9, z: -4 }, { y: -1 }, 20, query).point.y.toFixed(1);
  assert.deepEqual([top({ snapshot }), top({})], [(2.25).toFixed(1), top({ mask: 1 })]);
  assert.ok(top({}) < 2);

  const [points, ends] = [new Float32Array(60), [{ x: -6, z: -6 }, { x: 6, z: 6 }]];
  assert.equal(ridge.findPath(map, ...ends, points).outcome, "notReady");
  const bake = ridge.startBake();
  while (!ridge.bakeProgress(bake).finished);
  ridge.finishBake(bake, map);
  const path = ridge.findPath(map, ...ends, points);
  assert.ok(path.outcome === "found" && path.points > 2 && points[3 * path.points - 1] === 6);
  assert.equal(ridge.findPath(map, { x: 99 }, {}, points).outcome, "offMesh");
});

test("a file that is added again is reloaded, unless it is broken", async () => {
  const { ridge, template, barrel } = await withYard();
  const saved = (contents) => (ridge.addFile("yard.gltf", contents), [1, 1, 1].map((seconds) => ridge.reloadChanged(seconds)).join(""));
  assert.match(saved(yard.subarray(0, 99)), /yard.gltf: .*truncated/);
  assert.equal(saved(Buffer.from(yard.toString().replace("Wall-", "Fence-"))), "");
  assert.ok(ridge.contains(barrel) && ridge.find("Fence-convcol") && ridge.findIn(ridge.spawn(template), "Fence-convcol"));
});

test("a panic in a game's own function is an error, and ends only its runtime", async () => {
  const game = await import("./page/ridge.js");
  const [broken, sound] = [await game.Ridge.create(), await game.Ridge.create()];
  for (const call of [() => broken.crash(), () => broken.step()]) {
    assert.throws(call, (error) => error instanceof game.RidgeError && /the rules are broken/.test(error.message));
    assert.throws(call, { kind: "panic" });
  }
  sound.step();
  assert.equal(sound.currentTick(), 1n);
});

test("the manual's example runs", async () => {
  const example = /```js\nimport.*\n([^]*?)```/.exec(await readFile("bindings.md", "utf8"))[1];
  const fetch = async () => new Response(yard.toString().replace("Barrel-rigid", "Barrel"));
  const run = new (async () => {}).constructor("Ridge", "fetch", `${example} return ridge.contains(barrel);`);
  assert.equal(await run(Ridge, fetch), true);
});

test("a height field is dug, and a file is removed by the name that it was added under", async () => {
  const ridge = await Ridge.create();
  const ground = ridge.addHeightField([0, 0, 0, 0], 2, 4, 4);
  ridge.setHeights(ground, [-1, -1, -1, -1]);
  assert.equal(ridge.castRay({ x: 0.5, y: 1 }, { y: -1 }, 9).distance, 2);
  assert.throws(() => ridge.setHeights(ground, [0]), /1 heights for the 4/);
  ridge.addFile("./yard.gltf", yard);
  ridge.removeFile("./yard.gltf");
  assert.throws(() => ridge.loadTemplate("yard.gltf"), /no file of this name/);
});

test("a collider becomes a conveyor, and stays one when its description is set", async () => {
  const ridge = await Ridge.create();
  const belt = ridge.addCollider(0n, { kind: "plane" });
  const crate = ridge.createBody({}, { pose: { translation: { y: 0.5 } } });
  ridge.addCollider(crate, { kind: "box" });
  ridge.setSurfaceDesc(belt, { velocity: { x: 2 } });
  ridge.setColliderDesc(belt, { friction: 1 });
  for (let tick = 0; tick < 60; tick++) ridge.step();
  assert.equal(ridge.surfaceDesc(belt).velocity.x, 2);
  assert.ok(Math.abs(ridge.motionOf(crate).linearVelocity.x - 2) < 0.05);
});
