// DisposeResources, for the two stacks. `stack.rs` describes the array of resources.

function disposeResource(resources, index) {
  const method = resources[index];
  const value = resources[index + 1];
  return resources[index + 2] ? method(value) : $call(method, value);
}

function disposeStack(stack) {
  const resources = takeResources(stack, false);
  if (resources === undefined) return;
  let hasFailed = false;
  let failure;
  for (let index = resources.length - 3; index >= 0; index -= 3) {
    try {
      disposeResource(resources, index);
    } catch (error) {
      failure = hasFailed ? new SuppressedError(error, failure) : error;
      hasFailed = true;
    }
  }
  if (hasFailed) throw failure;
}

async function disposeAsyncStack(stack) {
  const resources = takeResources(stack, true);
  if (resources === undefined) return;
  let needsAwait = false;
  let hasAwaited = false;
  let hasFailed = false;
  let failure;
  for (let index = resources.length - 3; index >= 0; index -= 3) {
    if (resources[index] === undefined) {
      needsAwait = true;
      continue;
    }
    try {
      const result = disposeResource(resources, index);
      hasAwaited = true;
      await result;
    } catch (error) {
      failure = hasFailed ? new SuppressedError(error, failure) : error;
      hasFailed = true;
    }
  }
  if (needsAwait && !hasAwaited) await undefined;
  if (hasFailed) throw failure;
}
