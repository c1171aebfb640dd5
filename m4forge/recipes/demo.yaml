# All five M4Bench tasks, offline: bundled photographs, and drawn scenes for what needs more labels.
name: demo
seed: 1

sources:
  photos:
    kind: demo_photos
  objects:               # one large object a picture, with its identity, state and parts
    kind: scenes
    count: 96
  groups:                # several small objects a picture
    kind: scenes
    layout: group
    count: 48
  variants:              # objects of one kind, whose parts come in two colours each
    kind: scenes
    layout: variants
    count: 96

tasks:                   # `unanswerable` is the share of twins, whose key is "None of these"
  - {task: detailed_difference, name: photo_difference, source: photos, count: 24}
  - {task: state_invariance, source: objects, count: 72, unanswerable: 0.125}
  - {task: state_comparison, source: objects, count: 72, unanswerable: 0.125}
  - {task: detailed_difference, source: groups, count: 48, unanswerable: 0.125}
  - {task: spatial_perception, source: objects, count: 72, unanswerable: 0.125}
  - {task: instance_comparison, source: variants, count: 48, unanswerable: 0.125}

review: {policy: none}
