// The address holds all that is shown, so that Back, a reload and a link all work.

export function here() {
  const { token, ...place } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (token) {
    // Kept for all tabs, as the links in the audit and the leaderboard cannot know it.
    localStorage.setItem("token", token);
    history.replaceState(null, "", addressOf(place));
  }
  return place;
}

export const addressOf = (place) =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

export async function get(path, signal) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(localStorage.getItem("token"))}` };
  const response = await fetch(path, { headers, signal }).catch(() => {
    throw new Error("The server does not answer. Start `m4forge browse`, and open its link.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return path.startsWith("/api/") ? response.json() : createImageBitmap(await response.blob());
}
