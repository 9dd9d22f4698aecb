name: ridge3d
description: An embeddable 3D runtime whose world rewinds exactly. It needs Ridge's shared library.
version: 0.1.0
environment:
  sdk: ^3.3.0
