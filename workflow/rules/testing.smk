rule test_shard:
    """Do a share of the long searches for test_neighbours."""
    input:
        knn.inputs("test_shard"),
    output:
        temp(knn.manifest("test_shard")),
    log:
        knn.log("test_shard/{batch}"),
    priority: 1  # It goes before fit, which is short and can then fill a gap.
    threads: knn.threads("test_shard")
    resources:
        mem_mb=knn.memory_mb("test_shard"),
    params:
        command=knn.command("test_shard"),
    shell:
        JOB + " {wildcards.batch}"


rule test_neighbours:
    """Find the test rows' nearest training rows, under the selected models' distances."""
    input:
        # A newly selected model mostly has the same distance, and then needs no job here.
        knn.inputs_unless_idle("test_neighbours"),
    output:
        knn.manifest("test_neighbours"),
    log:
        knn.log("test_neighbours"),
    priority: 1  # It goes before fit, which is short and can then fill a gap.
    threads: knn.threads("test_neighbours")
    resources:
        mem_mb=knn.memory_mb("test_neighbours"),
    params:
        command=knn.command("test_neighbours"),
    shell:
        JOB


rule predict:
    """Predict the test rows' classes and probabilities from their neighbours."""
    input:
        knn.inputs("predict"),
    output:
        knn.manifest("predict"),
    log:
        knn.log("predict"),
    threads: knn.threads("predict")
    resources:
        mem_mb=knn.memory_mb("predict"),
    params:
        command=knn.command("predict"),
    shell:
        JOB


rule evaluate:
    """Compute the confusion matrix and the scores of the predictions."""
    input:
        knn.inputs("evaluate"),
    output:
        knn.manifest("evaluate"),
    log:
        knn.log("evaluate"),
    threads: knn.threads("evaluate")
    resources:
        mem_mb=knn.memory_mb("evaluate"),
    params:
        command=knn.command("evaluate"),
    shell:
        JOB


rule rival:
    """Fit and test other classifiers on the same splits."""
    input:
        knn.inputs("rival"),
    output:
        knn.manifest("rival"),
    log:
        knn.log("rival"),
    threads: knn.threads("rival")
    resources:
        mem_mb=knn.memory_mb("rival"),
    params:
        command=knn.command("rival"),
    shell:
        JOB


rule compare:
    """Compare the predictions of each variant and rival with those of the base."""
    input:
        knn.inputs("compare"),
    output:
        knn.manifest("compare"),
    log:
        knn.log("compare"),
    threads: knn.threads("compare")
    resources:
        mem_mb=knn.memory_mb("compare"),
    params:
        command=knn.command("compare"),
    shell:
        JOB
