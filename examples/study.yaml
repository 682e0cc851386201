# Does scaling matter here, is tuning worth it, and which feature carries the result?
name: study
generate: {features: 3, noise: 2, scales: [1, 1, 100]}
split: {repeats: 10}
ablation:
  vary: {model.scaling: [none, minmax]}
  variants: {plain 1-NN: {model.k: 1, model.weights: uniform}}
  drop_each_feature: true
