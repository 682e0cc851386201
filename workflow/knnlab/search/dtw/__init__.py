"""Exact nearest neighbours under dynamic time warping (DTW).

A warping path matches the points of two series in order, from both first points to both last
ones. Its *cost* is the sum of the squared differences over all matches and channels. The distance
is the square root of the least cost, so a window of 0 gives the Euclidean distance.

`distances` is the way in. `pruning` chooses the rows to warp, with the lower bounds in `bounds`.
`warping` computes their costs within the `band` of a window. `path` finds one pair's path, to draw.
"""
