threeD_Pose_Estimation:
  asks: Which matrix is the second camera's pose, relative to the first?
  task: relative_pose
  relationship: 3D-spatial
  wording:
    - Estimate the pose of the second camera relative to the first. Which matrix is it?
    - Which rotation and translation place camera 2 in the axes of camera 1?
    - Which matrix describes how the camera of image 2 stands relative to that of image 1?
  context: Both images show one still scene, from two camera poses.
  strategies: [remove_option]

Multiview_reasoning:
  asks: Which way did the camera move between two views?
  task: camera_motion
  relationship: 3D-spatial
  wording:
    - Compare the two viewpoints. What did the camera mainly do from image 1 to image 2?
    - Image 1 was taken first and image 2 after it. What was the camera's main movement?
    - Which best describes how the camera got from the view in image 1 to that in image 2?
  context: Both images show one scene, in which nothing but the camera has moved.
  strategies: [remove_option]

threeD_Depth_Estimation:
  asks: Which depth map belongs to the colour view?
  task: depth
  relationship: 3D-spatial
  wording:
    - Estimate the depth of the scene in image 1. Which map shows it?
    - Which depth map was taken from exactly the viewpoint of image 1?
    - Which image gives the distance to every surface in image 1?
  context: Image 1 is a colour view of a scene. The other images are depth maps.
  strategies: [replace_answer_image]

threeD_Object_Detection:
  asks: Which 3D box is the named object's, measured from the first view?
  task: detect_cuboid
  relationship: 3D-spatial
  frames: 6
  context: One camera took these views as it moved through a scene.
  wording:
    - Find the {object}. Which is its 3D bounding box?
    - Which 3D bounding box fits the {object} that these views show?
    - Measured from the camera of image 1, which box encloses the {object}?
  strategies: [remove_option]

threeD_Object_Tracking:
  asks: Given an object's 3D box in the first frame, which is its box in the last?
  task: track_cuboid
  relationship: 3D-spatial
  frames: 10
  context: These are frames of a video, in order. The camera may move, as the objects do.
  wording:
    - Track the {object} outlined in image 1, whose 3D box is ({box}). Which is its box in image {last}?
    - One {object} is outlined in the first frame, at ({box}). Which 3D box does it have in the last?
    - Image 1 outlines one {object} with the 3D box ({box}). Where is it in image {last}?
  strategies: [remove_option]

threeD_Scene_Reconstruction:
  asks: Which point cloud is the reconstruction of the scene in these views?
  task: reconstruction
  relationship: 3D-spatial
  frames: 4
  context: Colour views of a scene come first, and then candidates for its geometry.
  wording:
    - Which image is the 3D reconstruction of the scene in images 1 to {count}?
    - Images 1 to {count} were fused into one 3D model. Which image shows it?
    - Going by the shapes and the layout in the first {count} images, which reconstruction matches them?
  strategies: [replace_answer_image]
