"""From neighbours to answers: weights, class scores, and the decision."""
