// `rollback/level/every-tick` in Node, on the world of bench/rows/src/worlds.rs. It prints Ridge's and Rapier's medians.
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import { Ridge } from "ridge3d";

const [AWAKE, ASLEEP, STATICS, CELLS, DEPTH] = [200, 2000, 5000, 224, 8];
const range = (length) => Array.from({ length }, (_, at) => at);
const spot = (at) => [(at % 250) * 3 - 375, Math.floor(at / 250) * 3];
const cubes = range(AWAKE + ASLEEP).map((at) => ({ x: spot(at >> 2)[0], y: 0.5 + (at % 4), z: spot(at >> 2)[1] + 3 }));
const boxes = range(STATICS).map((at) => ({ x: spot(at)[0], y: 0.5, z: -spot(at)[1] - 3 }));
const [row, along] = [CELLS + 1, (at) => (at / CELLS) * 1400 - 700];
const vertices = Float32Array.from(range(row * row).flatMap((at) => [along(at % row), 0, along(Math.floor(at / row))]));
const corners = range(CELLS * CELLS).map((at) => Math.floor(at / CELLS) * row + (at % CELLS));
const indices = Uint32Array.from(corners.flatMap((v) => [v, v + row, v + 1, v + 1, v + row, v + row + 1]));

async function ours() {
  const ridge = await Ridge.create();
  ridge.addMeshCollider(0n, vertices, indices);
  const [wakeful, sleepy, wall] = [{ canSleep: false }, {}, { kind: "static" }].map((body) => ridge.createSolid("Cube", {}, body));
  cubes.forEach((translation, at) => ridge.spawn(at < AWAKE ? wakeful : sleepy, { translation }));
  boxes.forEach((translation) => ridge.spawn(wall, { translation }));
  range(240).forEach(() => ridge.step());
  const start = ridge.snapshot();
  return () => {
    ridge.restore(start);
    range(DEPTH).forEach(() => (ridge.step(), ridge.freeSnapshot(ridge.snapshot())));
  };
}

async function theirs() {
  await RAPIER.init();
  let world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
  const cube = () => RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5);
  world.createCollider(RAPIER.ColliderDesc.trimesh(vertices, indices));
  cubes.forEach(({ x, y, z }, at) => {
    world.createCollider(cube(), world.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(x, y, z).setCanSleep(at >= AWAKE)));
  });
  boxes.forEach(({ x, y, z }) => world.createCollider(cube().setTranslation(x, y, z)));
  range(240).forEach(() => world.step());
  const start = world.takeSnapshot();
  return () => {
    world.free();
    world = RAPIER.World.restoreSnapshot(start);
    range(DEPTH).forEach(() => (world.step(), world.takeSnapshot()));
  };
}

const [sides, times] = [[await ours(), await theirs()], [[], []]];
for (const side of range(7 * 6).map((turn) => Math.floor(turn / 3) % 2)) {
  const start = performance.now();
  sides[side]();
  times[side].push(performance.now() - start);
}
console.log(times.map((all) => all.sort((a, b) => a - b)[all.length >> 1]).join(" "));
