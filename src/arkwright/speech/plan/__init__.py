"""Reading the sources, and cutting them into chunks that are named by their content."""
