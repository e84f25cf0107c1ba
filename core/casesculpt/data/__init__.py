"""Tables in and out, column roles, encoding, splits and built-in sets."""
