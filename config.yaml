# knnlab's settings. Every key is optional.
# Change one and run again: only the steps that it affects are repeated.

# name: demo              # results/<name>/; by default the data file's stem

data:
  path: null              # a table (CSV, xlsx, mat, npz, parquet, arff), texts or a folder of pictures. null: generate a table
  label: null             # the class column: a name, a position, first or last
  test_path: null         # a test set of its own, in place of split
  drop: []                # columns to leave out
  id: []                  # columns to copy into the predictions, and never use
  positive: null          # of two classes, the one to find; by default 1, true or yes, else the rarer
  group: null             # a column whose rows stay together (a patient, a writer), duplicates or none

generate:                 # Gaussian clusters, used when data.path is null
  per_class: 300
  classes: 3
  features: 2
  noise: 1.6              # the clusters overlap, so k matters; unset, it is 1.0
  label_noise: 0.0        # the share of rows that get a wrong label
  scales: null            # a factor for each feature, such as [1, 1000]
  seed: 42

split:
  method: stratified      # first | last | kfold (nested CV) | none (CV only)
  test_ratio: 0.3
  folds: 5                # for kfold
  repeats: 1
  seed: 42
  train_size: null        # a share or a number of each split's training rows to keep
  label_noise: 0.0        # the share of them that get a wrong label

cv:
  folds: 5                # a number | loo | none (needs a single candidate)
  repeats: 1
  seed: 7

model:                    # the defaults; any key may be a list, and CV chooses among all combinations
  # preset: textbook      # auto: learn the distance. It fills the keys that are not set
  # k: "1:2:21"           # 5 | [1, 3, 5] | first:step:last | sqrt
  # weights: [uniform, inverse_square] # also inverse, triangular, softmax
  # scaling: zscore       # minmax | robust | none
  # metric: euclidean     # cosine | manhattan | chebyshev
  # editing: none         # wilson | repeated | multiedit | condense
  # editing_k: 3
  # priors: data          # uniform: rare classes count as much as common ones
  # max_distance: null    # in scaled units
  # distance_ties: share  # first
  # vote_ties: nearest    # smallest
  # transform: none       # pca | top_features | lda | logistic | nca_diagonal | nca | nca_piecewise
  # dimensions: null      # how many axes a transform keeps; for pca also a share, such as 0.95
  # temperature: 1        # for softmax
  # terms: null           # of text: words (its default) | word_pairs | characters
  # transform_metric: null # the metric after a transform, if it is another

select:
  # score: accuracy       # balanced_accuracy | macro_f1 | roc_auc | average_precision | f1 | mcc | cost
  # by: accuracy          # what CV chooses by: any score, brier or log_loss
  # blend: 1              # how many picks to average
  # cutoff: null          # for two classes: a number | tuned | {sensitivity: 0.9}
  # costs: null           # {false_negative: 20, false_positive: 1}
  rule: best              # one_se

predict:
  path: null              # unlabelled rows to classify

# rivals: [logistic, forest]

# report:
#   figures: [png, svg, pdf]

# ablation:
#   vary: {model.scaling: [none, minmax]}
#   variants: {plain: {model.k: 1, model.weights: uniform}}
#   drop_each_feature: true
#   across: {split.label_noise: [0, 0.2]}

# datasets:               # the whole study on each; a section is laid over data
#   iris: {path: iris.csv}
#   wine: {path: wine.data, label: first}
