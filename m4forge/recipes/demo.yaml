# All five M4Bench tasks, offline: drawn scenes and five bundled photographs.
name: demo
seed: 1

sources:
  objects:               # one large object a picture, with its identity, state and parts
    kind: scenes
    count: 96
  groups:                # several small objects a picture
    kind: scenes
    layout: group
    count: 48
  photos:
    kind: demo_photos

tasks:                   # `unanswerable` is the share of twins, whose key is "None of these"
  - {task: state_invariance, source: objects, count: 72, unanswerable: 0.125}
  - {task: state_comparison, source: objects, count: 72, unanswerable: 0.125}
  - {task: detailed_difference, source: groups, count: 48, unanswerable: 0.125}
  - {task: detailed_difference, name: photo_difference, source: photos, count: 16, edits: [recolour]}
  - {task: spatial_perception, source: objects, count: 72, unanswerable: 0.125}
  - {task: instance_comparison, source: objects, count: 48, unanswerable: 0.125}

review: {policy: none}
