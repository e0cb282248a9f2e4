"""Datasets as the Hugging Face Hub and `datasets` store them."""
