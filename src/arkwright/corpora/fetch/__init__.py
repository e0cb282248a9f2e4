"""Getting a corpus that comes as an archive: downloading and unpacking it."""
