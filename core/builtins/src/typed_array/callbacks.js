// The methods of typed arrays that call a function. Each has a loop of its own, so that a copy inlined
// into a caller sees one callback. An element that a callback cuts off reads as undefined.

function forEach(callback, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof callback !== "function") requireCallable(callback);
  for (let index = 0; index < length; index++) $call(callback, thisArg, this[index], index, this);
}

function map(callback, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof callback !== "function") requireCallable(callback);
  const result = typedSpeciesCreate(this, length);
  for (let index = 0; index < length; index++) {
    result[index] = $call(callback, thisArg, this[index], index, this);
  }
  return result;
}

function filter(callback, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof callback !== "function") requireCallable(callback);
  const kept = newList();
  let count = 0;
  for (let index = 0; index < length; index++) {
    const value = this[index];
    if ($call(callback, thisArg, value, index, this)) kept[count++] = value;
  }
  const result = typedSpeciesCreate(this, count);
  for (let index = 0; index < count; index++) result[index] = kept[index];
  return result;
}

function some(callback, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof callback !== "function") requireCallable(callback);
  for (let index = 0; index < length; index++) {
    if ($call(callback, thisArg, this[index], index, this)) return true;
  }
  return false;
}

function every(callback, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof callback !== "function") requireCallable(callback);
  for (let index = 0; index < length; index++) {
    if (!$call(callback, thisArg, this[index], index, this)) return false;
  }
  return true;
}

function find(predicate, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = 0; index < length; index++) {
    const value = this[index];
    if ($call(predicate, thisArg, value, index, this)) return value;
  }
}

function findIndex(predicate, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = 0; index < length; index++) {
    if ($call(predicate, thisArg, this[index], index, this)) return index;
  }
  return -1;
}

function findLast(predicate, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = length - 1; index >= 0; index--) {
    const value = this[index];
    if ($call(predicate, thisArg, value, index, this)) return value;
  }
}

function findLastIndex(predicate, thisArg = undefined) {
  const length = typedLength(this);
  if (typeof predicate !== "function") requireCallable(predicate);
  for (let index = length - 1; index >= 0; index--) {
    if ($call(predicate, thisArg, this[index], index, this)) return index;
  }
  return -1;
}

function reduce(callback, accumulator = undefined) {
  const length = typedLength(this);
  if (typeof callback !== "function") requireCallable(callback);
  let index = 0;
  if (accumulator === undefined && arguments.length < 2) {
    if (length === 0) throwTypeError("cannot reduce an empty typed array with no initial value");
    accumulator = this[index++];
  }
  for (; index < length; index++) accumulator = callback(accumulator, this[index], index, this);
  return accumulator;
}

function reduceRight(callback, accumulator = undefined) {
  const length = typedLength(this);
  if (typeof callback !== "function") requireCallable(callback);
  let index = length - 1;
  if (accumulator === undefined && arguments.length < 2) {
    if (length === 0) throwTypeError("cannot reduce an empty typed array with no initial value");
    accumulator = this[index--];
  }
  for (; index >= 0; index--) accumulator = callback(accumulator, this[index], index, this);
  return accumulator;
}

function sort(comparator) {
  if (comparator !== undefined && typeof comparator !== "function") requireCallable(comparator);
  return typedSort(this, comparator);
}

function toSorted(comparator) {
  if (comparator !== undefined && typeof comparator !== "function") requireCallable(comparator);
  return typedSort(typedCopy(this), comparator);
}

function typedSort(array, comparator) {
  if (comparator === undefined) return typedSortNumerically(array);
  const length = typedLength(array);
  const list = newList();
  for (let index = 0; index < length; index++) list[index] = array[index];
  const sorted = sortList(list, comparator);
  for (let index = 0; index < length; index++) array[index] = sorted[index];
  return array;
}
