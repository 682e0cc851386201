rule ingest:
    """Read or generate the data, and find its features, labels and groups."""
    input:
        knn.list_data_files,
    output:
        knn.manifest("ingest"),
    log:
        knn.log("ingest"),
    threads: knn.threads("ingest")
    resources:
        mem_mb=knn.memory_mb("ingest"),
    params:
        command=knn.command("ingest"),
    shell:
        JOB


rule new_rows:
    """Read the rows of predict.path early, so that an error in them wastes no search."""
    input:
        knn.inputs("new_rows"),
    output:
        knn.manifest("new_rows"),
    log:
        knn.log("new_rows"),
    threads: knn.threads("new_rows")
    resources:
        mem_mb=knn.memory_mb("new_rows"),
    params:
        command=knn.command("new_rows"),
    shell:
        JOB


rule split:
    """Split the ingested rows into training rows and test rows."""
    input:
        knn.inputs("split"),
    output:
        knn.manifest("split"),
    log:
        knn.log("split"),
    threads: knn.threads("split")
    resources:
        mem_mb=knn.memory_mb("split"),
    params:
        command=knn.command("split"),
    shell:
        JOB


rule folds:
    """Assign the training rows of each split to cross-validation folds."""
    input:
        knn.inputs("folds"),
    output:
        knn.manifest("folds"),
    log:
        knn.log("folds"),
    threads: knn.threads("folds")
    resources:
        mem_mb=knn.memory_mb("folds"),
    params:
        command=knn.command("folds"),
    shell:
        JOB


rule encode:
    """Turn the documents or images into a pretrained encoder's vectors."""
    input:
        knn.inputs("encode"),
    output:
        knn.manifest("encode"),
    log:
        knn.log("encode"),
    threads: knn.threads("encode")
    resources:
        mem_mb=knn.memory_mb("encode"),
    params:
        command=knn.command("encode"),
    shell:
        JOB


rule race:
    """Try each distance on one fold, and keep the promising ones."""
    input:
        knn.inputs("race"),
    output:
        knn.manifest("race"),
    log:
        knn.log("race"),
    threads: knn.threads("race")
    resources:
        mem_mb=knn.memory_mb("race"),
    params:
        command=knn.command("race"),
    shell:
        JOB


# The later rules are planned from the sizes of the data, the splits and the folds. They all wait for
# this checkpoint, so that an error in any variant stops the run before any search.
checkpoint sizes:
    """List the artifacts from whose sizes the rest of the run is planned."""
    localrule: True
    input:
        knn.inputs("sizes"),
    output:
        knn.manifest("sizes"),
    log:
        knn.log("sizes"),
    params:
        command=knn.command("sizes"),
    shell:
        JOB
