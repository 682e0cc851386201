"""The search of dense rows under a norm.

A fast *filter* shortlists rows for each query, and is proven to miss none that could be a neighbour
or tie with one. The float64 distances of the shortlisted rows then decide, so the choice of filter
cannot change a result.
"""
