"""What an experiment leaves on disk: the results folder, and the run store inside it."""
