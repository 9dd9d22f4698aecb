// The runner for JavaScript, which makes the calls of bench/rows/src/scale/works.rs that a WebAssembly build has.
import { readFileSync } from "node:fs";
import { Ridge } from "ridge3d";

const [ridge, work, count] = [await Ridge.create(), process.argv[2], Number(process.argv[3])];
const range = (length) => Array.from({ length }, (_, at) => at);

function phase(name, turns, run) {
  const start = performance.now();
  const last = range(turns).map((turn) => run(turn + 1)).pop();
  console.log(name, (performance.now() - start) / turns);
  return last;
}

function plot(at, count, y, spacing = 3) {
  const side = Math.floor(Math.sqrt(count)) + 1;
  return { x: ((at % side) - side / 2) * spacing, y, z: (Math.floor(at / side) - side / 2) * spacing };
}

function load() {
  ["in.gltf", "in.bin"].forEach((file) => ridge.addFile(file, readFileSync(file)));
  return ridge.loadTemplate("in.gltf");
}

function present(change) {
  const matrices = new Float32Array(16 * ridge.pollChanges(1).length);
  phase("feed", 10, (turn) => {
    change(turn);
    ridge.pollChanges(1);
    const moved = ridge.movedNodes();
    ridge.readMatrices(moved, matrices.subarray(0, 16 * moved.length));
  });
}

function saveAndOpen() {
  const save = phase("save", 1, () => ridge.save(false));
  phase("open", 1, () => ridge.loadSave(save, true));
}

const works = {
  start: () => ridge.spawn(load()),
  scene() {
    const scene = phase("load", 1, load);
    const root = phase("spawn", 1, () => ridge.spawn(scene));
    present((turn) => ridge.setTransform(root, { translation: { x: turn / 10 } }));
    phase("despawn", 1, () => ridge.despawn(root));
  },
  characters() {
    const scene = load();
    const add = (at) => ridge.playClip(ridge.spawn(scene, { translation: plot(at, count, 0) }), "Walk", { from: at / count });
    phase("spawn", 1, () => range(count).forEach(add));
    present(() => ridge.step());
  },
  city() {
    const scene = phase("load", 1, load);
    phase("spawn", 1, () => ridge.spawn(scene));
    phase("settle", 1, () => range(90).forEach(() => ridge.step()));
    const cast = (at) => ridge.castRay(plot((at * 7919) % count, count, 3), { x: (at % 17) - 8, y: -1, z: (at % 13) - 6 }, 100);
    phase("10,000 rays", 1, () => range(10000).forEach(cast));
    saveAndOpen();
    phase("wake all", 1, () => (ridge.setPhysics({ y: -9 }, 60), ridge.step()));
    phase("step awake", 5, () => ridge.step());
  },
  bodies() {
    const [scene, roots] = [load(), []];
    ridge.addCollider(0n, { kind: "plane" });
    const add = (at) => roots.push(ridge.spawn(scene, { translation: plot(at, count, 0.5) }));
    phase("spawn and step", 1, () => (range(count).forEach(add), ridge.step()));
    const before = ridge.snapshot();
    phase("despawn and step", 1, () => (roots.forEach((root) => ridge.despawn(root)), ridge.step()));
    phase("restore", 1, () => ridge.restore(before));
  },
  components() {
    const [nodes, bytes] = [range(1000).map(() => ridge.createNode("")), new Uint8Array(count).fill(200)];
    nodes.forEach((node) => ridge.setComponent(node, "bytes", bytes));
    ridge.keepHistory(8);
    ridge.checksum();
    phase("tick", 20, (turn) => {
      range(10).forEach((at) => ridge.setComponent(nodes[turn * 10 + at], "bytes", bytes.fill(turn)));
      ridge.step();
      ridge.checksum();
    });
    saveAndOpen();
  },
  town() {
    const [map] = [ridge.createMap(), works.start()];
    phase("bake", 1, () => ridge.finishBake(ridge.startBake(), map));
    const corner = (at) => (({ x, z }) => ({ x: x + 4.5, z: z + 4.5 }))(plot(at % count, count, 0, 9));
    phase("set goals", 1, () => range(count).forEach((at) => ridge.setGoal(ridge.createAgent(map, {}, corner(at)), corner(at ^ 3))));
    phase("step", 20, () => ridge.step());
  },
  terrain() {
    const [scene, side] = [load(), Math.floor(Math.sqrt(count))];
    const heights = new Float32Array(side * side);
    const ground = ridge.addHeightField(heights, side, side - 1, side - 1);
    range(count / 100).forEach((at) => ridge.spawn(scene, { translation: plot(at, count / 100, 0.5, 9) }));
    range(90).forEach(() => ridge.step());
    ridge.keepHistory(8);
    phase("dig and step", 10, (turn) => {
      heights[((side * side) >> 1) + (side >> 1) + turn] = -1;
      ridge.setHeights(ground, heights);
      ridge.step();
    });
  },
};
works[work]?.();
