"""Files into cells of parsed Python with true places, and edits back into files."""
