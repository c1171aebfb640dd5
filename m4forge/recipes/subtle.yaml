# All ten of VLM-SubtleBench's types of difference, offline, from drawn scenes and bundled
# photographs. Put your own sources in their places: `m4forge tasks` says what each task needs.
name: subtle
description: >
  Pairs of images with one subtle difference, in VLM-SubtleBench's ten types. Its items are new, and
  most are drawings.
seed: 4

sources:
  groups: {kind: scenes, layout: group, count: 48}
  objects: {kind: scenes, count: 48}
  faces: {kind: scenes, layout: faces, count: 48}
  figures: {kind: scenes, layout: actions, count: 48}
  clips: {kind: scenes, layout: clips, count: 12}
  photos: {kind: demo_photos}

tasks:                   # each takes `subtlety`, from 0 (plain) to 1 (faintest); default 0.5
  - {task: subtle_attribute, source: groups, count: 40}
  - {task: subtle_existence, source: groups, count: 40}
  - {task: subtle_quantity, source: groups, count: 39}
  - {task: subtle_spatial, source: groups, count: 40}
  - {task: subtle_quality, source: photos, count: 32}
  - {task: subtle_viewpoint, source: photos, count: 32}
  - {task: subtle_state, source: objects, count: 40}
  - {task: subtle_emotion, source: faces, count: 40}
  - {task: subtle_action, source: figures, count: 40}
  - {task: subtle_temporal, source: clips, count: 40}

review: {policy: none}
