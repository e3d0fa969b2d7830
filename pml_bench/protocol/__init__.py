"""Noise, splits, scaling and metrics: what makes two methods' figures comparable."""

#: Raised whenever a change here moves a figure, which makes every stored run stale.
PROTOCOL_VERSION = 1
