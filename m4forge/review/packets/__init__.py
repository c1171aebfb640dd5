"""Review for someone elsewhere: one HTML file goes out, and one JSON file comes back."""
