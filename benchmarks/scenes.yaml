# The five tasks at 2,000 items each, with repair off: do the generators leak?
name: scenes
seed: 1
sources:
  objects: {kind: scenes, count: 720}
  groups: {kind: scenes, layout: group, count: 500}
  variants: {kind: scenes, layout: variants, count: 480}
tasks:
  - {task: state_invariance, source: objects, count: 2000}
  - {task: state_comparison, source: objects, count: 2000}
  - {task: detailed_difference, source: groups, count: 2000}
  - {task: spatial_perception, source: objects, count: 2000}
  - {task: instance_comparison, source: variants, count: 2000}
audit: {repair: false}
review: {policy: none}
