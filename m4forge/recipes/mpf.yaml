# MPF-Bench's six published configurations, from any folder of photos. Paths are relative to this
# file, or to the current folder when it is built by name.
name: mpf
description: >
  Masked patch finding in MPF-Bench's six configurations. Its items are new; their labels are not
  grid positions, and the target is chosen last among candidates that were all drawn alike.
seed: 3

sources:
  photos:
    kind: folders
    root: photos
    how_to_get: >
      put 1,000 or more photos in a folder called photos. MPF-Bench used COCO and Flickr30K. Fewer
      will do, as each can give several items.

tasks:                   # add `gap: 12`, and `hard: true`, to take edge matching away
  - {task: masked_patch, name: bf_g4x4_c4_rect, source: photos, count: 1000, grid: 4x4}
  - {task: masked_patch, name: bf_g8x6_c4_rect, source: photos, count: 1000, grid: 8x6}
  - {task: masked_patch, name: bf_g8x6_c4_ellipse, source: photos, count: 1000, grid: 8x6, mask: ellipse}
  - {task: masked_patch, name: bf_g8x6_c8_rect, source: photos, count: 1000, grid: 8x6, candidates: 8}
  - {task: masked_patch, name: bf_g8x8_c8_rect, source: photos, count: 1000, grid: 8x8, candidates: 8}
  - {task: masked_patch, name: bf_g12x12_c16_rect, source: photos, count: 1000, grid: 12x12, candidates: 16}

review: {policy: none}   # the keys follow from the pixels
