# What each has shown on real images: the audit's verdict, on how many items of which data.
# A stand-in is not the preset's subject.
state_invariance: clean, 200 of DreamBooth
state_comparison: clean, 200 of Fruits-360
detailed_difference: clean, 223 of COCO and 200 of LEVIR-CD
spatial_perception: clean, 400 of Car Parts and 200 of COCO
instance_comparison: clean, 165 of Car Parts
subtle_temporal: clean, 100 of a road video; one image may decide it within a single short clip

forensic_detection: clean, 120 of COCO with made forgeries
visual_quality_assessment: clean, 120 of COCO with made flaws
visual_correspondence: clean, 120 of COCO
semantic_correspondence: clean, 120 of Car Parts
functional_correspondence: too_few, 48 of AP-10K
person_reid: too_few, 20 of DreamBooth's pets as a stand-in
vehicle_retrieval: too_few, 20 of a road video
face_retrieval: too_few, 16 of DreamBooth's pets as a stand-in
image2image_retrieval: too_few, 60 of Fruits-360
sketch2image_retrieval: too_few, 100 of DreamBooth with traced sketches
text2image_retrieval: clean, 120 of COCO
spot_the_diff: leaky, 120 of DeepPCB; one image decides it, as a defect shows without the sound board
spot_the_similarity: clean, 120 of DreamBooth
multiple_image_captioning: clean, 120 of COCO
casuality_reasoning: too_few, 12 on videos, model-labelled
visual_ordering: too_few, 32 of key frames as a stand-in
visual_cloze: too_few, 8 of key frames as a stand-in
textual_cloze: too_few, 8 of key frames as a stand-in
visual_coherence: too_few, 16 of videos as a stand-in; an intruder stands out by its colours
mevis: too_few, 4 of videos, model-labelled
temporal_localization: too_few, 24 of a video, model-labelled
temporal_ordering: too_few, 120 of videos
next_img_prediction: too_few, 48 of DAVIS
general_action_recognition: too_few, 40 of videos, model-labelled
video_captioning: too_few, 36 of videos, model-labelled
jigsaw_puzzle_solving: clean, 120 of COCO
Image_Spatial_Transformation_Estimation: clean, 120 of COCO
Homography_estimation: clean, 120 of COCO
ravens_progressive_matrices: clean, 100 of COCO
point_tracking: clean, 120 of DAVIS and 7-Scenes, with computed points
single_object_tracking: too_few, 12 of DAVIS with pasted doubles, which look made
Image_Captioning_with_Spatial_Context: clean, 120 of COCO
Image_text_retrieval_with_Spatial_Context: clean, 120 of COCO
threeD_Pose_Estimation: too_few, 48 of instant-ngp's fox
Multiview_reasoning: too_few, 12 of 7-Scenes; one image decides it within a single short sweep
threeD_Depth_Estimation: too_few, 4 of 7-Scenes
threeD_Object_Tracking: too_few, 2 of still objects in 7-Scenes as a stand-in
threeD_Scene_Reconstruction: too_few, 4 of one kitchen cut into four as a stand-in
threed_cad_recognition: too_few, 120 of Fruits-360 as a stand-in
threed_indoor_recognition: too_few, 120 of DreamBooth as a stand-in
threeD_question_answering: too_few, 12 on three scenes, model-labelled
Egocentric_Video_QuestionAnswering: too_few, 12 on hand-held footage as a stand-in, model-labelled
