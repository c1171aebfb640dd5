"""Files as people save them: text, archives, downloads and folders of images."""
