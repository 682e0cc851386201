# The third feature is pure noise, in units a thousand times too large. Without scaling it drowns
# the other two, and cross-validation chooses a scaling that repairs it.
name: unscaled-features
generate: {features: 3, scales: [1, 1, 1000]}
model:
  weights: uniform
  scaling: [none, zscore, minmax]
