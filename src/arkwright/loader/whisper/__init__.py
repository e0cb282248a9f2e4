"""Batches for fine-tuning Whisper."""
