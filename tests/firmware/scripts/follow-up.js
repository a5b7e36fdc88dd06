// The firmware runs this after each script, in the same engine.
print("the engine still works:", 40 + 2);
