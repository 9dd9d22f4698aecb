// Each way in which a value crosses, and each way in which a call is refused.
import 'dart:typed_data';

import 'package:ridge3d/ridge.dart';

void expect(Object? found, Object? expected) {
  if ('$found' != '$expected') throw StateError('$found is not $expected');
}

void refused<E extends Object>(void Function() call, String words) {
  try {
    call();
  } on E catch (error) {
    return expect('$error'.contains(words) ? words : error, words);
  }
  throw StateError('nothing was thrown for "$words"');
}

ErrorKind? kindOf(void Function() call) {
  try {
    call();
  } on RidgeException catch (error) {
    return error.kind;
  }
  return null;
}

void main(List<String> arguments) {
  final ridge = Ridge()..useFolder(arguments.single);
  final yard = ridge.finishLoad(ridge.startLoad('yard.gltf'));
  final barrel = ridge.childrenOf(ridge.spawn(yard)).last;
  ridge.freeTemplate(yard);
  final (body, poses) = (ridge.bodyOf(barrel), Float32List(8)..last = 9);
  ridge.readPoses([body], poses);
  expect(poses, [4.0, 1.5, -4.0, 0.0, 0.0, 0.0, 1.0, 9.0]);
  expect(ridge.nameOf(ridge.createNode('Étoile ★')), 'Étoile ★');
  expect((ridge.bodyDesc(body).kind, ridge.bodyDesc(body).canSleep), (BodyKind.dynamic, true));
  expect(ridge.castRay(Vec3(4, 9, -4), Vec3(0, -1, 0), 20).node, barrel);
  expect(ridge.resource('absent'), <int>[]);
  expect(ridge.pollChanges(1).where((change) => change.inFile).map((change) => change.fileNode), '(0, 1, 2, 3)');

  final (save, checksum) = (ridge.save(true), ridge.checksum());
  final other = Ridge()..loadSave(save, true);
  expect(other.checksum(), checksum);

  final loaded = other.loadSaveWith(save, LoadOptions(exact: true));
  expect((loaded.patched, loaded.needsNavBake, loaded.cachesRebuilt), (0, false, true));
  final before = other.snapshot();
  other.raiseSignalWith('burst', barrel, Vec3(0, 0, 0), Uint8List.fromList([4, 2]));
  other.despawn(barrel);
  other.step();
  expect(other.signalName(other.events().first.signal), 'burst');
  expect(other.eventPayload(0), [4, 2]);
  expect(other.pastWorldTransformOf(before, barrel).translation.y, 1.5);

  ridge.openOffscreen(8, 8);
  ridge.setCamera(Camera(eye: Vec3(4, 1.5, -2), target: Vec3(4, 1.5, -4)));
  ridge.draw(1);
  final pixels = Uint8List(8 * 8 * 4);
  ridge.readImage(pixels);
  expect(pixels[144] > 2 * pixels[146], true);

  refused<RidgeException>(() => ridge.readPoses([body, body], poses), 'too small');
  refused<RidgeException>(() => ridge.motionOf(Body(barrel.bits)), 'Node handle used as Body');
  refused<RidgeException>(() => ridge.despawn(Node(-1)), 'Node');
  refused<RidgeException>(() => ridge.spawn(yard), 'Template');
  expect(kindOf(() => ridge.spawn(yard)), ErrorKind.staleHandle);
  expect(kindOf(() => ridge.motionOf(Body(barrel.bits))), ErrorKind.badArgument);
  expect(kindOf(() => ridge.component(barrel, 'absent')), ErrorKind.notFound);
  expect(kindOf(() => ridge.loadSave(Uint8List(4), false)), ErrorKind.badFile);
  expect(kindOf(() => ridge.resizeView(1 << 30, 1)), ErrorKind.overLimit);
  refused<RangeError>(() => ridge.keepHistory(-1), '-1');
  expect(ridge.checksum(), checksum);
  ridge.dispose();
  ridge.dispose();
  refused<StateError>(ridge.step, 'disposed');
  other.step();
  print('Dart passed and refused what it should');
}
