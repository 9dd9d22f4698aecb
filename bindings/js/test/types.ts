// What the declarations must accept, and what they must not.
import { type Body, Ridge, RidgeError } from "ridge3d";

const ridge = await Ridge.create();
const body: Body = ridge.createBody({ kind: "kinematic" }, { pose: { translation: { y: 1 } } });
ridge.readPoses([body], new Float32Array(7));
ridge.despawn(ridge.movedNodes()[0]);
// @ts-expect-error A body is not a node.
ridge.despawn(body);
// @ts-expect-error Nor is a number.
ridge.despawn(1);
// @ts-expect-error There is no such kind.
ridge.createBody({ kind: "soft" });

export const isStale = (error: RidgeError) => error.kind === "staleHandle";
// @ts-expect-error Nor is there such a kind of error.
export const isOdd = (error: RidgeError) => error.kind === "odd";
