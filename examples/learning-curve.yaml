# How many rows are enough? curves.png shows the test accuracy against the training rows.
name: learning-curve
generate: {features: 6, noise: 1.6}
split: {repeats: 10}
ablation:
  variants: {plain 1-NN: {model.k: 1, model.weights: uniform}}
  across: {split.train_size: [15, 30, 60, 120, 300, 630]}
