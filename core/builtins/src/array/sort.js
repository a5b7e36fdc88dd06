// Sorting: a stable merge sort over the runs that the input already has, so ordered and reversed
// input takes linear time. It works on lists, which are arrays with no prototype that no script sees.
// A comparator that contradicts itself gets some permutation, in the same time.

function sort(comparator) {
  if (comparator !== undefined && typeof comparator !== "function") requireCallable(comparator);
  const object = asObject(this);
  const length = lengthOf(object);
  return storeSorted(sortList(listToSort(object, length, true), comparator), object, length);
}

function toSorted(comparator) {
  if (comparator !== undefined && typeof comparator !== "function") requireCallable(comparator);
  const object = asObject(this);
  const length = lengthOf(object);
  const result = constructArray(undefined, length);
  const sorted = sortList(listToSort(object, length, false), comparator);
  for (let index = 0; index < length; index++) define(result, index, sorted[index]);
  return result;
}

// Gives a sorted list, which may be `list` itself. Any undefined items are at its end already.
function sortList(list, compare = compareAsStrings) {
  let length = list.length;
  while (length > 0 && list[length - 1] === undefined) length--;
  if (length < 2) return list;
  let end = orderRun(list, 0, length, compare);
  if (end === length) return list;

  const ends = newList();
  let runCount = 0;
  ends[runCount++] = end;
  while (end < length) ends[runCount++] = end = orderRun(list, end, length, compare);

  let spare = newList(list);
  while (runCount > 1) {
    let mergedCount = 0;
    for (let run = 0, start = 0; run < runCount; run += 2) {
      const middle = ends[run];
      end = run + 1 < runCount ? ends[run + 1] : middle;
      mergeRuns(list, spare, start, middle, end, compare);
      ends[mergedCount++] = start = end;
    }
    runCount = mergedCount;
    const merged = spare;
    spare = list;
    list = merged;
  }
  return list;
}

// Puts the items from `start` on in order, as far as is cheap, and gives the end of that run.
function orderRun(list, start, length, compare) {
  const shortestRun = 16;
  let end = start + 1;
  if (end === length) return end;
  // Only a strictly descending run can be reversed without losing stability.
  const isDescending = +compare(list[end], list[start]) < 0;
  for (end++; end < length && +compare(list[end], list[end - 1]) < 0 === isDescending; ) end++;
  if (isDescending) {
    for (let low = start, high = end - 1; low < high; low++, high--) {
      const item = list[low];
      list[low] = list[high];
      list[high] = item;
    }
  }
  for (; end < length && end < start + shortestRun; end++) {
    const item = list[end];
    let low = start;
    for (let high = end; low < high; ) {
      const middle = (low + high) >> 1;
      if (+compare(item, list[middle]) < 0) high = middle;
      else low = middle + 1;
    }
    for (let index = end; index > low; index--) list[index] = list[index - 1];
    list[low] = item;
  }
  return end;
}

// Merges the runs that meet at `middle` into the same places of `target`. The second may be empty.
function mergeRuns(source, target, start, middle, end, compare) {
  let left = start;
  let right = middle;
  let next = start;
  if (right < end && +compare(source[right], source[right - 1]) < 0) {
    while (left < middle && right < end) {
      if (+compare(source[right], source[left]) < 0) target[next++] = source[right++];
      else target[next++] = source[left++];
    }
  }
  while (left < middle) target[next++] = source[left++];
  while (right < end) target[next++] = source[right++];
}
