// Ridge simulates, with the rules of src/lib.rs, and three.js draws. The two share nothing but the feed of changes.
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { Ridge } from "./ridge.js";

const HISTORY = 600;
const ridge = await Ridge.create();

/** For each file, three.js's object for each of its nodes. @type {Map<string, THREE.Object3D[]>} */
const models = new Map();

/** Both load the same file. @param {string} name */
async function load(name) {
  const contents = await (await fetch(name)).arrayBuffer();
  const { parser } = await new GLTFLoader().parseAsync(contents, "");
  models.set(name, await parser.getDependencies("node"));
  ridge.addFile(name, new Uint8Array(contents));
  return ridge.loadTemplate(name);
}

const [yard, cargo] = await Promise.all(["yard.gltf", "crate.gltf"].map(load));
ridge.playClip(ridge.spawn(yard), "lift");
ridge.keepHistory(HISTORY);

const [scene, camera, renderer] = [new THREE.Scene(), new THREE.PerspectiveCamera(40), new THREE.WebGLRenderer({ antialias: true })];
const sun = new THREE.DirectionalLight("white", 2.5);
Object.assign(sun.shadow.camera, { left: -12, right: 12, top: 12, bottom: -12 });
sun.position.set(-6, 14, 8);
sun.castShadow = renderer.shadowMap.enabled = true;
scene.add(sun, new THREE.HemisphereLight("#cde", "#543", 1.2));
scene.background = new THREE.Color("#9ab");
camera.position.set(5, 10, 18);
camera.lookAt(0, 0, 0);
document.body.prepend(renderer.domElement);
function fit() {
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
addEventListener("resize", fit);
fit();

/** @type {Map<bigint, THREE.Object3D>} */
const objects = new Map();

/** Makes the scene equal the world, whatever was spawned, despawned or rewound. @param {number} blend */
function follow(blend) {
  for (const { node, added, inFile, fileNode } of ridge.pollChanges(blend)) {
    if (!added) {
      objects.get(node)?.removeFromParent();
      objects.delete(node);
    } else if (inFile) {
      const object = models.get(ridge.fileOf(node))?.[fileNode].clone(false) ?? new THREE.Object3D();
      objects.set(node, Object.assign(object, { matrixAutoUpdate: false, castShadow: true, receiveShadow: true }));
      scene.add(object);
    }
  }
  const moved = ridge.movedNodes();
  const matrices = new Float32Array(16 * moved.length);
  ridge.readMatrices(moved, matrices);
  moved.forEach((node, at) => objects.get(node)?.matrix.fromArray(matrices, 16 * at));
}

const [pause, kick, time, status] = ["pause", "kick", "time", "status"].map(
  (id) => /** @type {HTMLInputElement} */ (document.getElementById(id)),
);
let [paused, kicked, owed, last] = [false, false, 0, performance.now()];
pause.onclick = () => (paused = !paused);
kick.onclick = () => ([kicked, paused] = [true, false]);
time.oninput = () => {
  paused = true;
  ridge.rewindTo(BigInt(time.value));
};

renderer.setAnimationLoop((now) => {
  [owed, last] = [paused ? 0 : Math.min(owed + Math.max(now - last, 0) * 0.06, 10), now];
  for (; owed >= 1; owed--, kicked = false) {
    ridge.tick(cargo, kicked);
    const tick = Number(ridge.currentTick());
    [time.min, time.max, time.value] = [Math.max(Number(time.min), tick - HISTORY), tick, tick].map(String);
  }
  follow(paused ? 1 : owed);
  pause.textContent = paused ? "Play" : "Pause";
  status.value = `tick ${ridge.currentTick()}, ${objects.size} objects, ${ridge.checksum().toString(16).padStart(16, "0")}`;
  renderer.render(scene, camera);
});
