// Ridge simulates, with the rules of src/lib.rs, and three.js draws. The two share nothing but the feed of changes.
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { Ridge } from "./ridge.js";

const HISTORY_TICKS = 600;
const TICKS_PER_MILLISECOND = 0.06;
const MAX_TICKS_PER_FRAME = 10;
const ridge = await Ridge.create();

/** For each file, three.js's object for each of its nodes. @type {Map<string, THREE.Object3D[]>} */
const models = new Map();

/** Loads a file into both three.js and Ridge. @param {string} name */
async function load(name) {
  const contents = await (await fetch(name)).arrayBuffer();
  const { parser } = await new GLTFLoader().parseAsync(contents, "");
  models.set(name, await parser.getDependencies("node"));
  ridge.addFile(name, new Uint8Array(contents));
  return ridge.loadTemplate(name);
}

const [yard, cargo] = await Promise.all(["yard.gltf", "crate.gltf"].map(load));
ridge.playClip(ridge.spawn(yard), "lift");
ridge.keepHistory(HISTORY_TICKS);

const scene = new THREE.Scene();
const camera = new THREE.PerspectiveCamera(40);
const renderer = new THREE.WebGLRenderer({ antialias: true });
const sun = new THREE.DirectionalLight("white", 2.5);
Object.assign(sun.shadow.camera, { left: -12, right: 12, top: 12, bottom: -12 });
sun.position.set(-6, 14, 8);
sun.castShadow = true;
renderer.shadowMap.enabled = true;
scene.add(sun, new THREE.HemisphereLight("#cde", "#543", 1.2));
scene.background = new THREE.Color("#9ab");
camera.position.set(5, 10, 18);
camera.lookAt(0, 0, 0);
document.body.prepend(renderer.domElement);
function fitWindow() {
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
addEventListener("resize", fitWindow);
fitWindow();

/** The object that draws each node. @type {Map<bigint, THREE.Object3D>} */
const objects = new Map();

/** Makes the scene equal the world, whatever was spawned, despawned or rewound. @param {number} blend */
function follow(blend) {
  for (const { node, added, inFile, fileNode } of ridge.pollChanges(blend)) {
    if (!added) {
      objects.get(node)?.removeFromParent();
      objects.delete(node);
    } else if (inFile) {
      const object = models.get(ridge.fileOf(node))?.[fileNode].clone(false) ?? new THREE.Object3D();
      object.matrixAutoUpdate = false;
      object.castShadow = true;
      object.receiveShadow = true;
      objects.set(node, object);
      scene.add(object);
    }
  }
  const moved = ridge.movedNodes();
  const matrices = new Float32Array(16 * moved.length);
  ridge.readMatrices(moved, matrices);
  for (const [index, node] of moved.entries()) {
    objects.get(node)?.matrix.fromArray(matrices, 16 * index);
  }
}

/** @param {string} id */
function element(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

const pauseButton = element("pause");
const kickButton = element("kick");
const slider = element("time");
const statusLine = element("status");

let paused = false;
let kickRequested = false;
/** The time that is yet to be simulated, in ticks. */
let ticksDue = 0;
let lastFrameTime = performance.now();

pauseButton.onclick = () => {
  paused = !paused;
};
kickButton.onclick = () => {
  kickRequested = true;
  paused = false;
};
slider.oninput = () => {
  paused = true;
  ridge.rewindTo(BigInt(slider.value));
};

function step() {
  ridge.tick(cargo, kickRequested);
  kickRequested = false;
  const tick = Number(ridge.currentTick());
  slider.min = String(Math.max(Number(slider.min), tick - HISTORY_TICKS));
  slider.max = String(tick);
  slider.value = String(tick);
}

renderer.setAnimationLoop((now) => {
  const elapsed = Math.max(now - lastFrameTime, 0);
  lastFrameTime = now;
  ticksDue = paused ? 0 : Math.min(ticksDue + elapsed * TICKS_PER_MILLISECOND, MAX_TICKS_PER_FRAME);
  while (ticksDue >= 1) {
    step();
    ticksDue -= 1;
  }
  // What is left over is how far this frame is between two ticks.
  follow(paused ? 1 : ticksDue);
  pauseButton.textContent = paused ? "Play" : "Pause";
  const checksum = ridge.checksum().toString(16).padStart(16, "0");
  statusLine.value = `tick ${ridge.currentTick()}, ${objects.size} objects, ${checksum}`;
  renderer.render(scene, camera);
});
