visual_correspondence:
  asks: Which point in a second view is the very same spot?
  task: correspondence
  match: point
  relationship: High-level-obj-semantic
  wording:
    - Which numbered point in image 2 is the spot that is ringed in image 1?
    - One spot of the scene is ringed in image 1. Where is that spot in image 2?
    - Which point in image 2 marks the same spot as the ring in image 1?
  context: The images show one scene, from two viewpoints or in two lights.
  strategies: [remove_option]

semantic_correspondence:
  asks: Which point is on the same part of another object of the kind?
  task: correspondence
  match: part
  relationship: High-level-obj-semantic
  wording:
    - Which numbered point in image 2 is on the part that is ringed in image 1?
    - A part is ringed in image 1. Which point marks that part on the object in image 2?
    - Where does the object in image 2 have the part at the centre of the ring in image 1?
  context: The images show two different objects of one kind.
  strategies: [remove_option]

functional_correspondence:
  asks: Which point is on the part that does the same job on another kind of object?
  task: correspondence
  match: function
  relationship: High-level-obj-semantic
  wording:
    - Which numbered point in image 2 is on a part that does the job of the part ringed in image 1?
    - Think what the ringed part in image 1 is for. Which point in image 2 marks a part with that use?
    - Which point in image 2 is on a part with the same function as the ringed part in image 1?
  context: The images show objects of different kinds, whose parts may look nothing alike.
  strategies: [remove_option]

point_tracking:
  asks: Where has a marked point got to by the last frame?
  task: track_point
  frames: 8
  relationship: 2D-spatial
  wording:
    - Track the point that is ringed in image 1. Which numbered point is it in image {last}?
    - The ringed point of image 1 moves with the surface that it is on. Where is it in image {last}?
    - Which point in image {last} is the same physical point as the ringed one in image 1?
  context: The images are frames of a video, in order. Things and the camera may move.
  strategies: [remove_option]

single_object_tracking:
  asks: Which box in the last frame holds the object that is boxed in the first?
  task: track_object
  frames: 10
  relationship: 2D-spatial
  wording:
    - Track the object in {box} in image 1. Which box contains it in image {last}?
    - The target is in {box} in image 1. Where is it in image {last}?
    - Follow the object that starts in {box} in image 1. Which box is it in by image {last}?
  context: The images are frames of a video, in order. Other objects may look like the target.
  strategies: [remove_option]

mevis:
  asks: Which box holds the object that is described by how it moves?
  task: track_described
  frames: 16
  relationship: Continuous-temporal
  wording:
    - Watch for {description}. Which box contains it in image {last}?
    - Where in image {last} is {description}?
    - One of the objects is {description}. Which box is it in by image {last}?
  context: The images are frames of a video, in order. The object is told apart by what it does.
  strategies: [remove_option]

temporal_localization:
  asks: During which span of a video does the named thing happen?
  task: localisation
  span_frames: 3
  relationship: Continuous-temporal
  wording:
    - 'During which span of the video does this happen: "{event}"?'
    - 'Find the moment that fits "{event}". Which span is it in?'
    - 'When in the video can this be seen: "{event}"?'
  context: The images are frames of a video in which several things happen.
  strategies: [remove_option]
