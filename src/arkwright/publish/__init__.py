"""Uploading what a trainer needs."""
