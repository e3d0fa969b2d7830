"""Errors, seeds, files and shared work. Imports nothing else of ours."""
