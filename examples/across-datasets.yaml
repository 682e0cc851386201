# Does editing help a 1-NN under label noise, and does that hold across data sets?
# For files of your own, write each data set as `iris: {path: iris.csv}`.
name: across-datasets
generate: {per_class: 60}
datasets:
  two classes: {generate: {classes: 2, noise: 3}}
  three classes: {generate: {noise: 2}}
  five classes: {generate: {classes: 5}}
  noise features: {generate: {features: 6}}
  wide clusters: {generate: {noise: 2.5, seed: 1}}
  small: {generate: {per_class: 25, noise: 1.5}}
  large: {generate: {per_class: 150, noise: 2}}
  tight clusters: {generate: {noise: 0.8, seed: 2}}
split: {repeats: 5}
model: {k: 1, weights: uniform}
ablation:
  vary: {model.editing: [wilson, repeated]}
  across: {split.label_noise: [0, 0.2, 0.4]}
