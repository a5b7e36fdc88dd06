// Array.fromAsync.

// A built-in function inherits from Function.prototype, so it cannot itself be async.
function fromAsync(items, mapper = undefined, thisArg = undefined) {
  return collectAsync(this, items, mapper, thisArg);
}

async function collectAsync(constructor, items, mapper, thisArg) {
  if (mapper !== undefined) requireCallable(mapper);
  if (items === undefined || items === null) throwTypeError(`${items} is not iterable`);
  let symbol = asyncIteratorSymbol;
  let method = items[symbol];
  if (method === undefined || method === null) method = items[(symbol = iteratorSymbol)];
  let result;
  let index = 0;
  if (method === undefined || method === null) {
    const object = asObject(items);
    const length = lengthOf(object);
    result = constructArray(constructor, length);
    for (; index < length; index++) {
      const value = await object[index];
      define(result, index, mapper === undefined ? value : await $call(mapper, thisArg, value, index));
    }
  } else {
    requireCallable(method);
    result = constructArray(constructor);
    for await (const value of { __proto__: null, [symbol]: () => $call(method, items) }) {
      define(result, index, mapper === undefined ? value : await $call(mapper, thisArg, value, index));
      index++;
    }
  }
  result.length = index;
  return result;
}
