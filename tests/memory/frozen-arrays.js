// 38 MiB of elements stay that size when they are frozen or sealed.
const lock = [Object.freeze, Object.seal, Object.preventExtensions];
const arrays = Array.from({ length: 50 }, (_, n) => lock[n % 3](new Array(1e5).fill(n)));
console.log(arrays.every((array, n) => array[99999] === n && !Object.isExtensible(array)) ? "ok" : "wrong");
