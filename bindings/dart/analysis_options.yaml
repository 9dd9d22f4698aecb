analyzer:
  language:
    strict-casts: true
    strict-inference: true
    strict-raw-types: true
  errors:
    # Each struct can be both read and written, whichever way it happens to cross.
    unused_element: ignore
