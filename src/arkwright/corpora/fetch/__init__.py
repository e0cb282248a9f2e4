"""Getting a corpus that is not plain files here: listing, downloading and unpacking it."""
