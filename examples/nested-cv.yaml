# With few rows, one test set is a matter of luck. Here every row is tested, twice, and each outer
# fold selects its own k from its own training rows.
name: nested-cv
generate: {per_class: 50, noise: 2.5}
split: {method: kfold, folds: 5, repeats: 2}
model: {k: sqrt}
