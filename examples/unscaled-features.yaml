# The third feature is pure noise, in units a thousand times too large. Without scaling it dominates
# the distance, and cross-validation selects a scaling that prevents that.
name: unscaled-features
generate: {features: 3, scales: [1, 1, 1000]}
model:
  weights: uniform
  scaling: [none, zscore, minmax]
