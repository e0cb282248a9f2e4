"""Translation corpora: from text files to vocabularies and arrays of token ids."""
