temporal_ordering:
  asks: In which order were these frames of a video filmed?
  task: ordering
  relationship: Continuous-temporal
  sequence: video
  frames: 4
  gaps: [2, 3, 4]
  wording:
    - In which order were these frames filmed?
    - Which option puts the frames back in the order of time?
    - Follow what moves or changes. In which order do the frames play?
  context: The images are frames of one video, shuffled.
  strategies: [remove_option]

next_img_prediction:
  asks: Which image is the next frame of this video?
  task: next_frame
  relationship: Continuous-temporal
  frames: 3
  wording:
    - Which of the other images is the very next frame?
    - The video goes on as it began. Which image shows it one interval after image {frames}?
    - Which image continues the first {frames}, with no frame skipped?
  context: Images 1 to {frames} are frames of a video, in order and at equal intervals.
  strategies: [replace_other_images]

visual_ordering:
  asks: In which order do these images show the steps of a procedure?
  task: ordering
  relationship: Discrete-temporal
  sequence: steps
  frames: 4
  wording:
    - In which order do the images show these steps?
    - Which order of the images follows the instructions?
    - Match each step with its image. Which option lists them from first to last?
  context: Each image shows one step of a procedure, but they are shuffled.
  strategies: [remove_option]

visual_cloze:
  asks: Which image is the missing step of this procedure?
  task: cloze
  relationship: Discrete-temporal
  missing: image
  frames: 4
  wording:
    - Which of the other images shows the missing step {step}?
    - The picture of step {step} is lost. Which image is it?
    - Which image completes the procedure as its step {step}?
  context: Someone follows a set of instructions, and takes a picture of each step.
  strategies: [replace_other_images]

textual_cloze:
  asks: Which text is the missing step of this illustrated procedure?
  task: cloze
  relationship: Discrete-temporal
  missing: text
  frames: 4
  wording:
    - Which instruction belongs at step {step}?
    - The text of step {step} is lost. Going by the images, what did it say?
    - What was done in step {step}?
  context: These are illustrated instructions.
  strategies: [remove_option]

visual_coherence:
  asks: Which image does not belong to this procedure?
  task: coherence
  relationship: Discrete-temporal
  sequence: steps
  wording:
    - Which image does not fit the procedure that the others show?
    - Which image comes from a different project?
    - Follow the work from step to step. Which image breaks the sequence?
  context: The images should show successive steps of one piece of work.
  strategies: [replace_answer_image]

gui_next_action_prediction:
  asks: Which action on the phone's screen comes next, given the goal?
  task: next_action
  relationship: Discrete-temporal
  frames: 3
  wording:
    - What should the user do next, on the last screen?
    - Which action on the last screen brings the user closer to the goal?
    - Given what has been done so far, which action on the last screen comes next?
  context: "The images are a phone's latest screens, in order. The user's goal: {goal}"
  strategies: [remove_option]
