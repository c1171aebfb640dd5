"""What each probe does, in a sentence."""

PROBES = {
    "letter": "Picks or avoids a letter by how often it is right in other items.",
    "answer_text": "Picks or avoids an answer, such as Yes, by how often it is right elsewhere.",
    "longest": "Picks the longest option.",
    "shortest": "Picks the shortest option.",
    "text": "Goes by the words, numbers and boxes of the question and options, and opens no image.",
    "text_embedding": "Goes by what the question and options mean to a pretrained language model.",
    "file_names": "Goes by the images' names and folders.",
    "file_properties": "Goes by the files' sizes and formats, and by which of them are reused.",
    "row_order": "Goes by the item's row number and id.",
    "one_image": "Looks at the colours, edges and detail of one image, never beside another.",
    "one_image_embedding": "Goes by what a pretrained vision model, DINOv2, sees in one image.",
    "blind_model": "Asks a language model, and withholds every image.",
    "one_image_model": "Asks a vision-language model, and shows it only one image.",
    "path_names": "Goes by the file names of the path-named version, which tell answers by design.",
    "pixel_difference": "Subtracts small copies of the images, or of an option's regions.",
    "colour_histogram": "Compares how much of each colour the images or regions have.",
    "edge_matching": "Compares the edges in the images or regions.",
    "embedding_matching": "Compares what DINOv2 sees in the images or regions.",
}


def explained(probe: str) -> str:
    return PROBES.get(probe, "Comes from a plug-in.")
