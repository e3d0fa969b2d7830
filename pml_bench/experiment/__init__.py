"""From a config to stored runs: read it, plan the runs, tune and fit them in worker processes."""
