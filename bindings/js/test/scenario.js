// The scenario of crates/ffi/src/scenario.rs.
/** @import { Ridge, Template } from "ridge3d" */

/** @param {Ridge} ridge @param {Template} yard */
function setUp(ridge, yard) {
  const root = ridge.spawn(yard);
  if (root <= 2n ** 53n) throw new Error("the handle is too small to test with");
  ridge.playClip(root, "lift");

  const map = ridge.createMap();
  ridge.finishBake(ridge.startBake(), map);
  for (const x of [-6, 6]) {
    const [node, agent] = [ridge.createNode("Walker"), ridge.createAgent(map, {}, { x, z: x })];
    ridge.attachAgent(node, agent);
    ridge.setGoal(agent, { x: -x, z: -x });
  }

  const ball = ridge.createBody({}, { pose: { translation: { x: 3, y: 3 } } });
  ridge.addCollider(ball, { kind: "sphere" });
  ridge.createJoint(0n, ball, { kind: "ball", first: { translation: { x: 1, y: 3 } }, second: { translation: { x: -2 } } });
}

/** @param {Ridge} ridge @param {Template} cargo */
function tick(ridge, cargo) {
  const now = Number(ridge.currentTick());
  if (now % 30 === 15) {
    const before = ridge.snapshot();
    ridge.spawn(cargo, { translation: { y: 1 } });
    ridge.despawn(ridge.find("Walker"));
    for (let step = 0; step < 5; step++) ridge.step();
    ridge.restore(before);
    ridge.freeSnapshot(before);
  }
  if (now % 20 === 0) {
    ridge.setComponent(ridge.spawnKeyed(cargo, { translation: { x: ridge.random(), y: 4 } }, 0, now), "born", [now]);
  }
  const old = now >= 110 && ridge.findKey(0, now - 110);
  if (old) ridge.despawn(old);
  ridge.step();
}

/**
 * Returns the last checksum, and a save from half-way through.
 * @param {Ridge} ridge @param {(name: string) => Promise<Uint8Array>} read @param {Uint8Array} [start]
 */
export async function play(ridge, read, start) {
  for (const name of ["yard.gltf", "crate.gltf"]) ridge.addFile(name, await read(name));
  const [yard, cargo] = [ridge.loadTemplate("yard.gltf"), ridge.loadTemplate("crate.gltf")];
  if (start) ridge.loadSave(start, true);
  else setUp(ridge, yard);
  while (ridge.currentTick() < 120) tick(ridge, cargo);
  const save = ridge.save(false);
  while (ridge.currentTick() < 240) tick(ridge, cargo);
  return { save, checksum: ridge.checksum().toString(16).padStart(16, "0") };
}
