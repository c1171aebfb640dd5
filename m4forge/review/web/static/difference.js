// Where two images differ, as light on black.

// Faint changes must show, and JPEG noise must stay dark.
const GAIN = 4;

function pixelsOf(bitmap, width, height) {
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

/** At the size of `bitmap`; `reference` is stretched to it. */
export function difference(reference, bitmap) {
  const before = pixelsOf(reference, bitmap.width, bitmap.height).data;
  const result = pixelsOf(bitmap, bitmap.width, bitmap.height);
  const after = result.data;
  for (let at = 0; at < after.length; at += 4) {
    const gap = (channel) => Math.abs(after[at + channel] - before[at + channel]);
    after[at] = after[at + 1] = after[at + 2] = GAIN * Math.max(gap(0), gap(1), gap(2));
    after[at + 3] = 255;
  }
  return result;
}
