# One class of two is the one to find, and a miss costs 20 false alarms.
# Generated classes are of one size; with a file of your own, set data.path and data.positive.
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
