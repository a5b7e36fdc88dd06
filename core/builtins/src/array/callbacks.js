// The methods of Array.prototype that call a function for each element. Each has a loop of its own,
// so that a copy inlined into a caller sees one callback.

function forEach(callback, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  for (let index = 0; index < length; index++) {
    if (index in object) $call(callback, thisArg, object[index], index, object);
  }
}

function map(callback, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  const result = arraySpeciesCreate(object, length);
  for (let index = 0; index < length; index++) {
    if (index in object) define(result, index, $call(callback, thisArg, object[index], index, object));
  }
  return result;
}

function filter(callback, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  const result = arraySpeciesCreate(object, 0);
  for (let index = 0, count = 0; index < length; index++) {
    if (index in object) {
      const value = object[index];
      if ($call(callback, thisArg, value, index, object)) define(result, count++, value);
    }
  }
  return result;
}

function flatMap(callback, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  const result = arraySpeciesCreate(object, 0);
  for (let index = 0, count = 0; index < length; index++) {
    if (!(index in object)) continue;
    const mapped = $call(callback, thisArg, object[index], index, object);
    if (!isArray(mapped)) {
      define(result, count++, mapped);
      continue;
    }
    for (let inner = 0, innerLength = lengthOf(mapped); inner < innerLength; inner++) {
      if (inner in mapped) define(result, count++, mapped[inner]);
    }
  }
  return result;
}

function some(callback, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  for (let index = 0; index < length; index++) {
    if (index in object && $call(callback, thisArg, object[index], index, object)) return true;
  }
  return false;
}

function every(callback, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  for (let index = 0; index < length; index++) {
    if (index in object && !$call(callback, thisArg, object[index], index, object)) return false;
  }
  return true;
}

function find(predicate, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = 0; index < length; index++) {
    const value = object[index];
    if ($call(predicate, thisArg, value, index, object)) return value;
  }
}

function findIndex(predicate, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = 0; index < length; index++) {
    if ($call(predicate, thisArg, object[index], index, object)) return index;
  }
  return -1;
}

function findLast(predicate, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = length - 1; index >= 0; index--) {
    const value = object[index];
    if ($call(predicate, thisArg, value, index, object)) return value;
  }
}

function findLastIndex(predicate, thisArg = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = length - 1; index >= 0; index--) {
    if ($call(predicate, thisArg, object[index], index, object)) return index;
  }
  return -1;
}

function reduce(callback, accumulator = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  let index = 0;
  if (accumulator === undefined && arguments.length < 2) {
    while (index < length && !(index in object)) index++;
    if (index >= length) throwTypeError("cannot reduce an empty array with no initial value");
    accumulator = object[index++];
  }
  for (; index < length; index++) {
    if (index in object) accumulator = callback(accumulator, object[index], index, object);
  }
  return accumulator;
}

function reduceRight(callback, accumulator = undefined) {
  const object = asObject(this);
  const length = lengthOf(object);
  if (typeof callback !== "function") requireCallable(callback);
  let index = length - 1;
  if (accumulator === undefined && arguments.length < 2) {
    while (index >= 0 && !(index in object)) index--;
    if (index < 0) throwTypeError("cannot reduce an empty array with no initial value");
    accumulator = object[index--];
  }
  for (; index >= 0; index--) {
    if (index in object) accumulator = callback(accumulator, object[index], index, object);
  }
  return accumulator;
}
