# knnlab's settings. Every key is optional, and a line that starts with # is ignored.
# Change one and run again: only the steps that it affects are repeated.

# name: demo              # results go to results/<name>/; by default, the data file's name

data:
  path: null              # a table (CSV, xlsx, mat, JSON and others), texts or a folder of images; null generates data
  label: null             # the column to predict: a name, a position, first or last; or several 0/1 columns
  task: null              # classification | regression | multilabel; by default it follows from the label
  label_separator: null   # what stands between several labels in one cell, such as semicolon
  test_path: null         # a separate file of test rows, used in place of split
  drop: []                # columns to leave out
  id: []                  # columns to copy into the predictions, and not to use as features
  positive: null          # with two classes, the one to detect; by default 1, true or yes, else the rarer
  group: null             # a column, such as a patient, whose rows stay on one side of every split; or duplicates, or none
  time: null              # a column of dates or numbers, so that only later rows are tested; or rows, or none
  series: null            # true if each row is a time series; .ts files and the metric dtw imply it

generate:                 # random data, used when data.path is null
  per_class: 300
  classes: 3
  features: 2
  noise: 1.6              # the clusters' spread, 1.0 if unset; at 1.6 they overlap, so k matters
  label_noise: 0.0        # the fraction of rows that get a wrong label
  scales: null            # a factor for each feature, such as [1, 1000]
  seed: 42

split:                    # how the rows are divided into training rows and test rows
  method: stratified      # first | last | kfold (nested cross-validation) | none (no test rows)
  test_ratio: 0.3
  folds: 5                # for kfold
  repeats: 1
  seed: 42
  shuffle: true           # false makes splits and folds of contiguous rows
  gap: 0                  # with a time, what to leave out before each test period: rows, or such as 20 days
  train_size: null        # use only this fraction, or this number, of the training rows
  label_noise: 0.0        # the fraction of training rows that get a wrong label

cv:                       # cross-validation (CV) on the training rows, which selects the model
  folds: 5                # a number | loo (leave-one-out) | none (if no model key has several values)
  repeats: 1
  seed: 7

model:                    # the defaults are shown; give a key a list, and CV tries every combination
  # preset: textbook      # auto also learns the distance; a preset fills the keys that you leave unset
  # k: "1:2:21"           # 5 | [1, 3, 5] | first:step:last | sqrt
  # weights: [uniform, inverse_square] # inverse | triangular | softmax
  # scaling: zscore       # minmax | robust | none; for time series, series z-normalizes each
  # metric: euclidean     # cosine | manhattan | chebyshev | minkowski | mahalanobis | correlation | spearman | hamming | jaccard | dtw | precomputed
  # p: null               # the exponent of minkowski; 2 if unset
  # window: null          # how far dtw may warp, as a share of the length; tuned if unset
  # editing: none         # removes training rows: wilson | repeated | multiedit | condense
  # editing_k: 3
  # priors: data          # uniform makes rare classes count as much as frequent ones
  # max_distance: null    # ignore neighbours beyond this distance, in scaled units
  # distance_ties: share  # rows tied at the k-th distance share a vote; first takes the earliest
  # vote_ties: nearest    # a tied vote goes to the nearest neighbour's class; or smallest
  # transform: none       # pca | top_features | lda | logistic | nca_diagonal | nca | nca_piecewise; for regression, gradient; for time series, slope
  # dimensions: null      # how many axes a transform keeps; for pca, also a fraction of the variance
  # temperature: 1        # for softmax weights
  # encoder: none         # a pretrained network for text or images: default | a Hugging Face model | a folder
  # terms: null           # for text: words (the default) | word_pairs | characters
  # transform_metric: null # the metric to use after a transform, if it differs from metric
  # estimate: null        # for regression: mean (the default) | median | linear
  # ridge: null           # how far linear shrinks its slopes; 0.1 if unset
  # linear_weights: null  # the weights for linear, if they differ from weights

select:
  # score: accuracy       # balanced_accuracy | macro_f1 | roc_auc | average_precision | f1 | mcc | cost; for regression, rmse | mae | r2
  # by: accuracy          # the score by which CV selects the model: any of those, brier or log_loss
  # blend: 1              # how many models to average in an ensemble
  # race: false           # on large data, try each distance on one fold and drop the losers; auto sets it
  # cutoff: null          # with two classes, the probability needed to predict positive: a number | tuned | {sensitivity: 0.9}
  # costs: null           # {false_negative: 20, false_positive: 1}
  # reject: null          # 0.05 makes no prediction for rows that are stranger than 95% of the training rows
  # coverage: null        # 0.9 gives each row a set of classes, or an interval, that holds its label 90% of the time
  # coverage_per_class: false
  rule: best              # one_se takes the largest k within one standard error of the best

predict:
  path: null              # a file of new rows to predict

# rivals: [logistic, forest] # other models to test on the same splits; also boosting, linear or auto

# report:
#   figures: [png, svg, pdf]
#   rows: false           # leave single rows of the data out of report.html
#   language: zh          # write the report in Simplified Chinese; the default is en

# ablation:               # variants to compare with the settings above
#   vary: {model.scaling: [none, minmax]}
#   variants: {plain: {model.k: 1, model.weights: uniform}}
#   drop_each_feature: true
#   across: {split.label_noise: [0, 0.2]}

# datasets:               # run the whole study on each of these; their keys override those of data
#   iris: {path: iris.csv}
#   wine: {path: wine.data, label: first}
