# Every step runs the same way: the plan gives a key its inputs, threads and memory, and the job
# fills results/store/<step>/<key>/. So the other steps' rules inherit from this one.


# Features, labels, column kinds and findings, from files or the generator.
rule ingest:
    input:
        knn.inputs,
    output:
        manifest("ingest"),
    log:
        log("ingest"),
    params:
        program=knn.program,
        task=knn.task_file,
    threads: knn.threads
    resources:
        mem_mb=knn.memory_mb,
    shell:
        "{params.program:q} {params.task:q} {threads}"


# The outer parts: training rows and test rows.
use rule ingest as split with:
    output:
        manifest("split"),
    log:
        log("split"),


# The inner parts of each outer part's training rows.
use rule ingest as folds with:
    output:
        manifest("folds"),
    log:
        log("folds"),


# Waits until every variant's data is read and split. The rest is then planned from their sizes,
# so that a fault in any of them stops the run before any search.
checkpoint sizes:
    localrule: True
    input:
        knn.sizes_inputs,
    output:
        touch(knn.sizes_file),
