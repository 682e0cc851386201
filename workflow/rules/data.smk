# Features, labels, groups and findings, from files or the generator.
rule ingest:
    input:
        data=knn.data_files,
    output:
        touch(knn.mark("ingest")),
    log:
        knn.log("ingest"),
    threads: knn.threads("ingest")
    resources:
        mem_mb=knn.memory_mb("ingest"),
    params:
        job=job("ingest"),
    shell:
        JOB


# The rows of predict.path. They are read early, so that a fault in them wastes no search.
rule new_rows:
    input:
        ingest=done("ingest"),
    output:
        touch(knn.mark("new_rows")),
    log:
        knn.log("new_rows"),
    threads: knn.threads("new_rows")
    resources:
        mem_mb=knn.memory_mb("new_rows"),
    params:
        job=job("new_rows"),
    shell:
        JOB


# The outer parts: training rows and test rows.
rule split:
    input:
        ingest=done("ingest"),
    output:
        touch(knn.mark("split")),
    log:
        knn.log("split"),
    threads: knn.threads("split")
    resources:
        mem_mb=knn.memory_mb("split"),
    params:
        job=job("split"),
    shell:
        JOB


# The inner parts of each outer part's training rows.
rule folds:
    input:
        ingest=done("ingest"),
        split=done("split"),
    output:
        touch(knn.mark("folds")),
    log:
        knn.log("folds"),
    threads: knn.threads("folds")
    resources:
        mem_mb=knn.memory_mb("folds"),
    params:
        job=job("folds"),
    shell:
        JOB


# The rest is planned from these sizes, so that a fault in any variant stops the run before any search.
checkpoint sizes:
    localrule: True
    input:
        ingest=done("ingest"),
        new_rows=done("new_rows"),
        split=done("split"),
        folds=done("folds"),
    output:
        touch(knn.mark("sizes")),
    log:
        knn.log("sizes"),
