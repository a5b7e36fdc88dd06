let object = {};
for (let i = 0; i < 1e4; i++) object = Object.create(object);
for (;;) globalThis.found = object.missing;
