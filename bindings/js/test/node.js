// node node.js SCENES save|load FILE
import { readFile, writeFile } from "node:fs/promises";
import { Ridge } from "ridge3d";
import { play } from "./scenario.js";

const [scenes, mode, file] = process.argv.slice(2);
const start = mode === "load" ? await readFile(file) : undefined;
const { save, checksum } = await play(await Ridge.create(), (name) => readFile(`${scenes}/${name}`), start);
if (mode === "save") await writeFile(file, save);
console.log(checksum);
