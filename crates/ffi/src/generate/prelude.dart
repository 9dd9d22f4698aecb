
/// Ridge for Dart. A handle is a token, and every use of one is checked. A 64-bit number such as a checksum is negative
/// if its top bit is set.
library;

import 'dart:convert';
import 'dart:ffi' as ffi;
import 'dart:io' show Platform;
import 'dart:typed_data';

/// Ridge refused a call, and nothing has changed.
final class RidgeException implements Exception {
  final String message;
  final ErrorKind kind;

  RidgeException(this.message, [this.kind = ErrorKind.badArgument]);

  @override
  String toString() => 'RidgeException: $message';
}

int _unsigned(int value, int bits) => RangeError.checkValueInInterval(value, 0, (1 << bits) - 1);

Uint8List _memory(int address, int size) =>
    size == 0 ? Uint8List(0) : ffi.Pointer<ffi.Uint8>.fromAddress(address).asTypedList(size);

/// The arguments of one call, and the memory that they take.
final class _Call {
  final Ridge _ridge;
  final _blocks = <(int, int)>[];

  /// What to copy out if the call succeeds.
  final _fills = <(TypedData, int)>[];

  _Call(this._ridge);

  int out(int size) {
    final address = _ridge._allocate(size);
    if (address == 0) throw OutOfMemoryError();
    _blocks.add((address, size));
    return address;
  }

  ByteData get _last => ByteData.sublistView(_memory(_blocks.last.$1, _blocks.last.$2));

  int struct(int size, void Function(ByteData, int) write) {
    final address = out(size);
    write(_last, 0);
    return address;
  }

  int list<T>(List<T> items, int size, void Function(ByteData, int, T) write) => struct(items.length * size, (data, _) {
        for (var at = 0; at < items.length; at++) {
          write(data, at * size, items[at]);
        }
      });

  int bytes(TypedData given) {
    final address = out(given.lengthInBytes);
    _memory(address, given.lengthInBytes).setAll(0, Uint8List.sublistView(given));
    return address;
  }

  int buffer(TypedData given) {
    _fills.add((given, bytes(given)));
    return _fills.last.$2;
  }

  int text(String given) {
    if (given.contains('\x00')) throw ArgumentError.value(given, null, 'has a zero in it');
    return bytes(utf8.encode('$given\x00'));
  }

  void check(bool succeeded) {
    if (!succeeded) {
      final message = _ridge._error(_ridge._runtime);
      var length = 0;
      while (message[length] != 0) {
        length++;
      }
      throw RidgeException(utf8.decode(message.asTypedList(length)), ErrorKind.values[_ridge._errorKind(_ridge._runtime)]);
    }
    for (final (given, address) in _fills) {
      Uint8List.sublistView(given).setAll(0, _memory(address, given.lengthInBytes));
    }
  }

  T value<T>(T Function(ByteData) read) => read(_last);

  /// The bytes of the list that was returned, whose elements have a size.
  Uint8List returned(int size) {
    final list = ffi.Pointer<ffi.Size>.fromAddress(_blocks.last.$1);
    return _memory(list[0], list[1] * size);
  }

  List<T> items<T>(int size, T Function(ByteData, int) read) {
    final data = ByteData.sublistView(returned(size));
    return List.generate(data.lengthInBytes ~/ size, (at) => read(data, at * size));
  }
}

/// A world, with all that is kept beside it. Everything in it goes when it is disposed of, or collected.
final class Ridge implements ffi.Finalizable {
  final ffi.DynamicLibrary _library;
  late int _runtime = _library.lookupFunction<ffi.IntPtr Function(), int Function()>('ridge_create')();
  late final _destroy = _library.lookup<ffi.NativeFinalizerFunction>('ridge_destroy');
  late final _error = _library.lookupFunction<ffi.Pointer<ffi.Uint8> Function(ffi.IntPtr), ffi.Pointer<ffi.Uint8> Function(int)>('ridge_error');
  late final _errorKind = _library.lookupFunction<ffi.Uint32 Function(ffi.IntPtr), int Function(int)>('ridge_error_kind');
  late final _allocate = _library.lookupFunction<ffi.IntPtr Function(ffi.Size), int Function(int)>('ridge_allocate', isLeaf: true);
  late final _deallocate = _library.lookupFunction<ffi.Void Function(ffi.IntPtr, ffi.Size), void Function(int, int)>('ridge_deallocate', isLeaf: true);

  /// One for each library. A finalizer that is itself collected may never run.
  static final _finalizers = <int, ffi.NativeFinalizer>{};

  /// Makes a runtime with an empty world. `library` is the path of Ridge's shared library: by default the variable
  /// RIDGE_LIBRARY, or else its name, for the system to find.
  Ridge({String? library}) : _library = ffi.DynamicLibrary.open(library ?? Platform.environment['RIDGE_LIBRARY'] ?? _name) {
    _finalizer.attach(this, ffi.Pointer.fromAddress(_runtime), detach: this, externalSize: 1 << 20);
  }

  static String get _name => Platform.isWindows ? 'ridge_ffi.dll' : 'libridge_ffi.${Platform.isMacOS ? 'dylib' : 'so'}';

  ffi.NativeFinalizer get _finalizer => _finalizers[_destroy.address] ??= ffi.NativeFinalizer(_destroy);

  /// Frees everything now. Any later call throws.
  void dispose() {
    _finalizer.detach(this);
    _destroy.asFunction<void Function(ffi.Pointer<ffi.Void>)>()(ffi.Pointer.fromAddress(_runtime));
    _runtime = 0;
  }

  T _run<T>(T Function(_Call) body) {
    if (_runtime == 0) throw StateError('this runtime has been disposed of');
    final call = _Call(this);
    try {
      return body(call);
    } finally {
      for (final (address, size) in call._blocks) {
        _deallocate(address, size);
      }
    }
  }
  // METHODS
}
