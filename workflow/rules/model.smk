# The scores of every candidate on the inner parts.
use rule ingest as sweep with:
    output:
        manifest("sweep"),
    log:
        log("sweep"),


# The chosen candidate of each outer part, and overall.
use rule ingest as select with:
    output:
        manifest("select"),
    log:
        log("select"),


# Classes and probabilities of the test rows.
use rule ingest as predict with:
    output:
        manifest("predict"),
    log:
        log("predict"),


# The confusion matrix and the scores.
use rule ingest as evaluate with:
    output:
        manifest("evaluate"),
    log:
        log("evaluate"),


# The model to keep, fitted on all rows.
use rule ingest as fit with:
    output:
        manifest("fit"),
    log:
        log("fit"),


# That model's predictions for predict.path.
use rule ingest as apply with:
    output:
        manifest("apply"),
    log:
        log("apply"),
