# M4Bench's five tasks at the sizes of its second version. The authors published no construction
# code and not all of their images, so this is a reconstruction. Paths are relative to this file,
# or to the current folder when it is built by name.
name: m4bench-v2
description: >
  A reconstruction of M4Bench at the sizes of its second version. Its items are new, made by rule
  from the sources below; none is taken from the original benchmark.
seed: 2

sources:
  changed_objects:
    kind: folders
    root: data/OWSC/SI/train
    pattern: "{identity}/*"
    categories: data/OWSC/SI/train/train_o2c.npy
    credit: ObjectsWithStateChange, by its authors
    how_to_get: >
      download it by the link in https://github.com/sarkar-rohan/ObjectsWithStateChange and unpack
      it, so that data/OWSC/SI/train holds a folder for each object, and train_o2c.npy.

  # The paper's frames were cut from ChangeIt's videos and cannot be downloaded. If you have state
  # folders of your own, put this in place of the settings below:
  #   kind: folders
  #   root: data/states
  #   pattern: "{category}/*/*_{state}/*"
  states:
    kind: scenes
    count: 576
    stands_in_for: the paper's state folders, cut from ChangeIt videos

  magicbrush:
    kind: hub
    dataset: osunlp/MagicBrush
    split: train
    limit: 3000          # of about 8,800 pairs; raise it if the build reports a shortfall
    columns: {before: source_img, after: target_img, mask: mask_img, group: img_id}
    license: CC-BY-4.0
    credit: MagicBrush, by the OSU NLP Group and its annotators

  natural_pairs:
    kind: pairs
    before: data/LEVIR-CD/train/A
    after: data/LEVIR-CD/train/B
    masks: data/LEVIR-CD/train/label
    change: buildings
    license: Non-commercial research only
    credit: LEVIR-CD, by its authors and annotators
    stands_in_for: the paper's natural pairs, whose source it does not name
    how_to_get: >
      download LEVIR-CD from https://justchenhao.github.io/LEVIR/ and unpack it, so that
      data/LEVIR-CD/train holds A/, B/ and label/.

  paco:
    kind: coco
    annotations: https://dl.fbaipublicfiles.com/paco/annotations/paco_lvis_v1.zip
    sha256: 02ac4edb22c251e07853e6231d69aec3fad0a180f03de2f8c880650322debc80
    member: paco_lvis_v1_train.json
    image_url: "http://images.cocodataset.org/{file_name}"
    credit: PACO-LVIS, by Meta AI and its annotators, on COCO 2017 photographs

tasks:                   # `marks: text` gives boxes by their corners, as M4Bench does
  - {task: state_invariance, source: changed_objects, count: 2000}
  - {task: state_comparison, source: states, count: 500}
  - {task: detailed_difference, name: detailed_difference_edited, source: magicbrush, count: 500, marks: text}
  - {task: detailed_difference, name: detailed_difference_natural, source: natural_pairs, count: 500, marks: text}
  - task: spatial_perception
    source: paco
    count: 2000
    marks: text
    ignore_parts: [body, inner_body, side, inner_side, outer_side, text, logo]
  - {task: instance_comparison, source: paco, count: 200, marks: text}

review: {policy: all}
