# A fifth of the labels are wrong. Wilson's editing removes most of them from the training rows,
# so that even k = 1 works. The accuracy curve has a line for each kind of editing.
name: noisy-labels
generate: {label_noise: 0.2}
model:
  k: [1, 3, 5]
  weights: uniform
  editing: [none, wilson, repeated]
