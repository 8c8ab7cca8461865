"""Files as people have them: tables, recordings, pictures and folders; and the drawing of maps."""
