emotion_recognition:
  asks: Which emotion do all of these faces show?
  task: labelling
  relationship: High-level-sub-semantic
  label: emotion
  frames: 3
  pool_size: 4
  wording:
    - Which emotion do all of these faces show?
    - The people in these {count} images feel the same way. Which word describes it?
    - Judging by their expressions, which emotion do these people share?
  context: Each image shows a face. Go by the expression, not by the clothes or the setting.
  strategies: [remove_option]

general_action_recognition:
  asks: Which action does the clip show?
  task: labelling
  relationship: Continuous-temporal
  label: action
  frames: 8
  pool_size: 4
  wording:
    - Which action does this clip show?
    - What is being done from the first frame to the last?
    - Which of these best names the action as a whole?
  context: The {count} images are frames of one clip, in the order in which they were taken.
  strategies: [remove_option]

gui_app_recognition:
  asks: Which app is in use in these screenshots?
  task: labelling
  relationship: Discrete-temporal
  label: category
  frames: 4
  wording:
    - Which app is being used?
    - In which app were these {count} screenshots taken?
    - Going by what the screens show and offer, which app is this?
  context: The images are screenshots of one session on a phone, in order.
  strategies: [remove_option]

threed_cad_recognition:
  asks: What kind of object is this 3D model, seen from several sides?
  task: labelling
  relationship: 3D-spatial
  label: category
  frames: 6
  one_identity: true
  context: The images are renderings of one 3D model from different sides.
  wording:
    - What is this a model of?
    - Which class of object does the 3D model belong to?
    - Taking all {count} views together, what kind of object is it?
  strategies: [remove_option]

threed_indoor_recognition:
  asks: What indoor object is this scan of, seen from several sides?
  task: labelling
  relationship: 3D-spatial
  label: category
  frames: 6
  one_identity: true
  context: The images show one 3D scan from different sides. It was taken indoors, and may have gaps.
  wording:
    - What was scanned?
    - Which class of indoor object does the scan belong to?
    - Taking all {count} views together, what is this a scan of?
  strategies: [remove_option]

Multiview_Action_Recognition:
  asks: What is the person doing, seen by several cameras?
  task: labelling
  relationship: 3D-spatial
  label: action
  frames: 9
  one_identity: true
  context: Several cameras filmed one person doing one thing. Each camera's frames are in order.
  wording:
    - What is the person doing?
    - Which action do the cameras show from their different sides?
    - Taking all of the viewpoints together, which action is performed?
  strategies: [remove_option]

multiple_image_captioning:
  asks: Which description fits this whole set of images?
  task: caption_matching
  relationship: High-level-sub-semantic
  set_size: 3
  wording:
    - Which description fits these {count} images, taken in order?
    - These {count} images need one caption. Which option tells what they show?
    - Read the images from first to last. Which description of them is correct?
  context: An option that fits only some of the images is wrong.
  strategies: [remove_option]

video_captioning:
  asks: Which caption describes this clip?
  task: caption_matching
  relationship: Continuous-temporal
  clips_only: true
  wording:
    - Which caption describes what happens in this clip?
    - Follow the clip from its first frame to its last. Which sentence tells what goes on?
    - Which of these captions was written for this video?
  context: The images are {count} frames of one video, in the order of time.
  strategies: [remove_option]

meme_vedio_understanding:
  asks: What is funny in this clip?
  task: caption_matching
  relationship: Continuous-temporal
  clips_only: true
  frames: 12
  wording:
    - What is the joke in this clip?
    - This clip is meant to get a laugh. Which option tells what is funny in it?
    - Something happens here that should not. Which option describes the joke?
  context: The images are {count} frames of a short comic video, in the order of time.
  strategies: [remove_option]

Image_Captioning_with_Spatial_Context:
  asks: Which description puts the things in these images in their right places?
  task: caption_matching
  relationship: 2D-spatial
  set_size: 2
  containing: [left of, right of, above, below, under, underneath, beneath, on top of, next to,
    beside, behind, in front of, between, near, inside, against]
  wording:
    - Which description gets both the things and their positions right?
    - Look at where things are in relation to each other. Which description fits?
    - Which option correctly describes where things are in these {count} images?
  context: Left and right are the viewer's.
  strategies: [remove_option]

visually_grounded_reasoning:
  asks: Is the statement true of these images?
  task: statement
  relationship: High-level-obj-semantic
  wording:
    - 'Is this statement about the images true or false? "{statement}"'
    - 'Someone looked at these images and said: "{statement}" Is that true or false?'
    - 'Judge this claim by what the images show: "{statement}" True or false?'
  context: The statement is about the images taken together. If it speaks of a left and a right
    image, those are images 1 and 2. If it speaks of boxes, each image is one.

spot_the_diff:
  asks: How do these two images differ?
  task: pair_label
  relationship: High-level-obj-semantic
  relations: sentences
  wording:
    - How does image 2 differ from image 1?
    - Which sentence describes a difference between the two images?
    - Spot the difference. What is it?
  context: The two images show nearly the same scene.
  strategies: [remove_option]

spot_the_similarity:
  asks: In what way are these two images alike?
  task: pair_label
  relationship: High-level-obj-semantic
  relations: labels
  wording:
    - Which option says what, if anything, the two images have in common?
    - In what way, if any, is image 2 like image 1?
    - Look for what the two images share. Which option is right?
  context: Two images can be alike in one respect and differ in all others.
  strategies: [remove_option]

casuality_reasoning:
  asks: Why does it happen? The source's questions on causes in a clip.
  task: question_answering
  relationship: High-level-sub-semantic
  context: The images follow one another in time. Work out what led to what.
  min_images: 2
  max_images: 16
  strategies: [remove_option]

Icon_Question_Answering_with_Spatial_Context:
  asks: The source's questions on where things lie in diagrams.
  task: question_answering
  relationship: 2D-spatial
  context: The images are diagrams. Left, right, above and below are as you see them.
  min_images: 2
  max_images: 8
  strategies: [remove_option, replace_answer_image]

threeD_question_answering:
  asks: The source's questions on a scene that is seen from several places.
  task: question_answering
  relationship: 3D-spatial
  context: The images show one scene from several places. Put them together into a picture of the whole.
  min_images: 2
  strategies: [remove_option]

Egocentric_Video_QuestionAnswering:
  asks: The source's questions on what the wearer of a camera saw and did.
  task: question_answering
  relationship: 3D-spatial
  context: The images were taken one after another by a camera on someone's head. "I" is that person.
  min_images: 2
  strategies: [remove_option]
