"""One of each kind of plug-in, written from what `m4forge` exports."""
