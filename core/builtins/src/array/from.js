// Array.from.

function from(items, mapper = undefined, thisArg = undefined) {
  if (mapper === undefined) {
    const copy = copyOfPlainArray(this, items);
    if (copy !== undefined) return copy;
  } else if (typeof mapper !== "function") {
    requireCallable(mapper);
  }
  if (items === undefined || items === null) throwTypeError(`${items} is not iterable`);
  const method = items[iteratorSymbol];
  let result;
  let index = 0;
  if (method === undefined || method === null) {
    const object = asObject(items);
    const length = lengthOf(object);
    result = constructArray(this, length);
    for (; index < length; index++) {
      const value = object[index];
      define(result, index, mapper === undefined ? value : $call(mapper, thisArg, value, index));
    }
  } else {
    if (typeof method !== "function") requireCallable(method);
    if (mapper === undefined) {
      const list = listOfCollection(this, items, method);
      if (list !== undefined) return list;
    }
    result = constructArray(this);
    // The method has been read already, and no script may see it read again.
    const isUnobserved = method === arrayValues && iteratesByIndex(items);
    for (const value of isUnobserved ? items : iterableOf(items, method)) {
      define(result, index, mapper === undefined ? value : $call(mapper, thisArg, value, index));
      index++;
    }
  }
  result.length = index;
  return result;
}

function iterableOf(items, method) {
  return { [iteratorSymbol]: () => $call(method, items) };
}
