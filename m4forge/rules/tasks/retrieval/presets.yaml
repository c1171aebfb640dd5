person_reid:
  asks: Which image shows the same person?
  task: retrieval
  relationship: High-level-obj-semantic
  by: identity
  wording:
    - Which of the other images shows the person in image 1?
    - The person in image 1 was seen again somewhere else. In which image?
    - Compare build, hair and clothes. Which image shows the same person as image 1?
  context: People keep what they wear and carry between sightings. Pose and place may change.
  strategies: [replace_answer_image, replace_other_images]

vehicle_retrieval:
  asks: Which image shows the same vehicle?
  task: retrieval
  relationship: High-level-obj-semantic
  by: identity
  wording:
    - Which of the other images shows the same vehicle as image 1?
    - The vehicle in image 1 was seen again somewhere else. In which image?
    - Compare shape, paint and markings. Which image shows the same vehicle as image 1?
  context: A vehicle may face another way or be in another state, and others may look much like it.
  strategies: [replace_answer_image, replace_other_images]

face_retrieval:
  asks: Which image shows the same face?
  task: retrieval
  relationship: High-level-obj-semantic
  by: identity
  wording:
    - Which of the other images shows the same person's face as image 1?
    - Image 1 is a portrait. Which other portrait is of the same person?
    - Which other image shows the face from image 1?
  context: Expression, clothes and background may change from one portrait of a person to the next.
  strategies: [replace_answer_image, replace_other_images]

handwritten_retrieval:
  asks: Which image is in the same handwriting?
  task: retrieval
  relationship: High-level-obj-semantic
  by: identity
  wording:
    - Which of the other images was written by whoever wrote image 1?
    - Which image is in the same handwriting as image 1?
    - Compare slant, size, spacing and the shapes of letters. Which image is by the same writer as image 1?
  context: A writer may use other words, ink and paper each time.
  strategies: [replace_answer_image, replace_other_images]

image2image_retrieval:
  asks: Which image shows another thing of the same class?
  task: retrieval
  relationship: High-level-obj-semantic
  by: category
  wording:
    - Which of the other images shows the same kind of thing as image 1?
    - Image 1 is the query of a search by category. Which image should the search return?
    - Which image shows another example of what image 1 shows?
  context: Go by the kind of thing. Another individual counts, but a related kind does not.
  strategies: [replace_answer_image, replace_other_images]

sketch2image_retrieval:
  asks: Which image shows what was sketched?
  task: retrieval
  relationship: High-level-obj-semantic
  by: sketch
  wording:
    - Which of the other images shows what the sketch in image 1 depicts?
    - Image 1 is a sketch of one of the other images. Which one?
    - Match the line drawing in image 1 to a picture. Which image is it?
  context: A sketch shows shapes and markings, but no colours. The pose may differ.
  strategies: [replace_answer_image, replace_other_images]

text2image_retrieval:
  asks: Which image does the caption describe?
  task: retrieval
  relationship: High-level-obj-semantic
  by: text
  pool_size: 20
  wording:
    - 'Which image does this caption describe? "{caption}"'
    - 'Find the image that fits every part of this description: "{caption}"'
    - 'Which image should a search for this text return? "{caption}"'
  context: The images may be alike, so check each detail of the text.
  strategies: [replace_answer_image, key_word]

Image_text_retrieval_with_Spatial_Context:
  asks: Which image has things arranged as the text says?
  task: retrieval
  relationship: 2D-spatial
  by: text
  pool_size: 8
  wording:
    - 'Which image has things arranged like this? "{caption}"'
    - 'Find the image in which everything is where this sentence puts it: "{caption}"'
    - 'Which image matches this description of a layout? "{caption}"'
  context: The images may show the same things in other places. Left and right are the viewer's.
  strategies: [replace_answer_image, key_word]
