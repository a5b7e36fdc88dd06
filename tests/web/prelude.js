// What each script here can use. Its `.out` file is what node prints for this file followed by the script.

/** Prints what `action` gives, or the name of what it throws. */
async function show(label, action) {
  try {
    console.log(`${label}:`, JSON.stringify(await action()));
  } catch (error) {
    console.log(`${label}: throws ${error?.name ?? error}`);
  }
}

const bytes = (text) => new TextEncoder().encode(text);
const hex = (source) => new Uint8Array(source).toHex();
const pause = () => new Promise((resolve) => setTimeout(resolve, 5));

async function collect(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}
