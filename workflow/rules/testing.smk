# A share of the test rows' searches where they are long.
rule test_shard:
    input:
        ingest=done("ingest"),
        split=done("split"),
        normalize=done("normalize"),
        transform=done("transform"),
        edit=done("edit"),
        select=done("select"),
    output:
        touch(knn.mark("test_shard/{batch}")),
    log:
        knn.log("test_shard/{batch}"),
    priority: 1  # Before fit, which is short and can then fill a gap.
    threads: knn.threads("test_shard")
    resources:
        mem_mb=knn.memory_mb("test_shard"),
    params:
        job=job("test_shard"),
    shell:
        JOB + " {wildcards.batch}"


# The test rows' nearest training rows, in the spaces that some split chose.
rule test_neighbours:
    input:
        ingest=done("ingest"),
        split=done("split"),
        normalize=knn.if_work("test_neighbours", "normalize"),
        transform=knn.if_work("test_neighbours", "transform"),
        edit=knn.if_work("test_neighbours", "edit"),
        select=knn.if_work("test_neighbours", "select"),
        shards=knn.planned("test_neighbours"),
    output:
        touch(knn.mark("test_neighbours")),
    log:
        knn.log("test_neighbours"),
    priority: 1
    threads: knn.threads("test_neighbours")
    resources:
        mem_mb=knn.memory_mb("test_neighbours"),
    params:
        job=job("test_neighbours"),
    shell:
        JOB


# Classes and probabilities of the test rows.
rule predict:
    input:
        ingest=done("ingest"),
        split=done("split"),
        select=done("select"),
        test_neighbours=done("test_neighbours"),
        plan=knn.planned("predict"),
    output:
        touch(knn.mark("predict")),
    log:
        knn.log("predict"),
    threads: knn.threads("predict")
    resources:
        mem_mb=knn.memory_mb("predict"),
    params:
        job=job("predict"),
    shell:
        JOB


# The confusion matrix and the scores.
rule evaluate:
    input:
        ingest=done("ingest"),
        predict=done("predict"),
        plan=knn.planned("evaluate"),
    output:
        touch(knn.mark("evaluate")),
    log:
        knn.log("evaluate"),
    threads: knn.threads("evaluate")
    resources:
        mem_mb=knn.memory_mb("evaluate"),
    params:
        job=job("evaluate"),
    shell:
        JOB


# Other classifiers on the same splits.
rule rival:
    input:
        ingest=done("ingest"),
        normalize=done("normalize"),
        select=done("select"),
        plan=knn.planned("rival"),
    output:
        touch(knn.mark("rival")),
    log:
        knn.log("rival"),
    threads: knn.threads("rival")
    resources:
        mem_mb=knn.memory_mb("rival"),
    params:
        job=job("rival"),
    shell:
        JOB


# Each variant and rival against the base.
rule compare:
    input:
        ingest=done("ingest"),
        select=done("select"),
        predict=done("predict"),
        rival=done("rival"),
        plan=knn.planned("compare"),
    output:
        touch(knn.mark("compare")),
    log:
        knn.log("compare"),
    threads: knn.threads("compare")
    resources:
        mem_mb=knn.memory_mb("compare"),
    params:
        job=job("compare"),
    shell:
        JOB
