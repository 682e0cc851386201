# Class 2 is the one to detect, and a false negative costs as much as 20 false positives.
# Generated classes are all the same size; with a file of your own, set data.path and data.positive.
name: rare-events
generate: {classes: 2, per_class: 1000, noise: 3.5}
data: {positive: 2}
model: {k: [31, 63, 127], weights: triangular}
select:
  score: cost
  by: roc_auc
  costs: {false_negative: 20, false_positive: 1}
  cutoff: tuned
rivals: [logistic]
