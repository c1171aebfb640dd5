// Talks to the server, with the token from the reviewer's link.

const NO_REPLY = "The server did not confirm that. Check that it is running, and try again.";

// The link's token moves to the tab's storage, out of the address bar and the Back button.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) sessionStorage.setItem("token", linked);
history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.reload());

const headers = { Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem("token"))}` };

/** Posts if there is a body. An error has `state` if the session had moved on. */
export async function call(name, body) {
  const request = body && { method: "POST", body: JSON.stringify(body) };
  let response, reply;
  try {
    response = await fetch(`/api/${name}`, { headers, ...request });
    reply = await response.json();
  } catch {
    throw new Error(NO_REPLY);
  }
  if (!response.ok) throw Object.assign(new Error(reply.error), { state: reply.state });
  return reply;
}

let bitmaps = new Map();

/** Resolves to the bitmaps of `files`, null where one failed. */
export function loadImages(files) {
  for (const file of files) if (!bitmaps.has(file)) bitmaps.set(file, loadImage(file));
  return Promise.all(files.map((file) => bitmaps.get(file)));
}

/** Starts on these, and lets go of all others. */
export function preloadImages(images) {
  const files = images.map(({ file }) => file);
  bitmaps = new Map([...bitmaps].filter(([file]) => files.includes(file)));
  loadImages(files);
}

async function loadImage(file) {
  try {
    return await createImageBitmap(await (await fetch(`/images/${file}`, { headers })).blob());
  } catch {
    bitmaps.delete(file);
    return null;
  }
}
