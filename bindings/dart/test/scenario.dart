// The scenario of crates/ffi/src/scenario.rs.
import 'dart:typed_data';

import 'package:ridge3d/ridge.dart';

void setUp(Ridge ridge, Template yard) {
  final root = ridge.spawn(yard);
  if (root.bits <= 1 << 53) throw StateError('the handle is too small to test with');
  ridge.playClip(root, 'lift');

  final map = ridge.createMap();
  ridge.finishBake(ridge.startBake(), map);
  for (final x in [-6.0, 6.0]) {
    final (node, agent) = (ridge.createNode('Walker'), ridge.createAgent(map, AgentDesc(), Vec3(x, 0, x)));
    ridge.attachAgent(node, agent);
    ridge.setGoal(agent, Vec3(-x, 0, -x));
  }

  final ball = ridge.createBody(BodyDesc(), Motion(pose: Pose(translation: Vec3(3, 3, 0))));
  ridge.addCollider(ball, ShapeDesc(kind: ShapeKind.sphere));
  final (first, second) = (Pose(translation: Vec3(1, 3, 0)), Pose(translation: Vec3(-2, 0, 0)));
  ridge.createJoint(Body.none, ball, JointDesc(kind: JointKind.ball, first: first, second: second));
}

void tick(Ridge ridge, Template cargo) {
  final now = ridge.currentTick();
  if (now % 30 == 15) {
    final before = ridge.snapshot();
    ridge.spawn(cargo, Transform(translation: Vec3(0, 1, 0)));
    ridge.despawn(ridge.find('Walker'));
    for (var step = 0; step < 5; step++) {
      ridge.step();
    }
    ridge.restore(before);
    ridge.freeSnapshot(before);
  }
  if (now % 20 == 0) {
    final root = ridge.spawnKeyed(cargo, Transform(translation: Vec3(ridge.random(), 4, 0)), 0, now);
    ridge.setComponent(root, 'born', Uint8List.fromList([now]));
  }
  final old = now >= 110 ? ridge.findKey(0, now - 110) : Node.none;
  if (old != Node.none) ridge.despawn(old);
  ridge.step();
}

void main(List<String> arguments) {
  final ridge = Ridge()..useFolder(arguments.single);
  final (yard, cargo) = (ridge.loadTemplate('yard.gltf'), ridge.loadTemplate('crate.gltf'));
  setUp(ridge, yard);
  while (ridge.currentTick() < 240) {
    tick(ridge, cargo);
  }
  print(BigInt.from(ridge.checksum()).toUnsigned(64).toRadixString(16).padLeft(16, '0'));
  ridge.dispose();
}
