# Each part's fill values, centre and scale.
rule normalize:
    input:
        ingest=done("ingest"),
        split=done("split"),
        folds=done("folds"),
        plan=knn.planned("normalize"),
    output:
        touch(knn.mark("normalize")),
    log:
        knn.log("normalize"),
    threads: knn.threads("normalize")
    resources:
        mem_mb=knn.memory_mb("normalize"),
    params:
        job=job("normalize"),
    shell:
        JOB


# Each part's learnt distance.
rule transform:
    input:
        ingest=done("ingest"),
        normalize=done("normalize"),
        plan=knn.planned("transform"),
    output:
        touch(knn.mark("transform")),
    log:
        knn.log("transform"),
    threads: knn.threads("transform")
    resources:
        mem_mb=knn.memory_mb("transform"),
    params:
        job=job("transform"),
    shell:
        JOB


# Each part's kept training rows.
rule edit:
    input:
        ingest=done("ingest"),
        normalize=done("normalize"),
        transform=done("transform"),
        plan=knn.planned("edit"),
    output:
        touch(knn.mark("edit")),
    log:
        knn.log("edit"),
    threads: knn.threads("edit")
    resources:
        mem_mb=knn.memory_mb("edit"),
    params:
        job=job("edit"),
    shell:
        JOB


# A share of the inner parts' searches where they are long. An interrupted run keeps it.
rule shard:
    input:
        ingest=done("ingest"),
        folds=done("folds"),
        normalize=done("normalize"),
        transform=done("transform"),
        edit=done("edit"),
    output:
        touch(knn.mark("shard/{batch}")),
    log:
        knn.log("shard/{batch}"),
    threads: knn.threads("shard")
    resources:
        mem_mb=knn.memory_mb("shard"),
    params:
        job=job("shard"),
    shell:
        JOB + " {wildcards.batch}"


# Each held-out row's nearest training rows in the inner parts: short searches, and shards joined.
rule neighbours:
    input:
        ingest=done("ingest"),
        folds=done("folds"),
        normalize=done("normalize"),
        transform=done("transform"),
        edit=done("edit"),
        shards=knn.planned("neighbours"),
    output:
        touch(knn.mark("neighbours")),
    log:
        knn.log("neighbours"),
    threads: knn.threads("neighbours")
    resources:
        mem_mb=knn.memory_mb("neighbours"),
    params:
        job=job("neighbours"),
    shell:
        JOB


# The scores of every candidate on the inner parts.
rule sweep:
    input:
        ingest=done("ingest"),
        folds=done("folds"),
        neighbours=done("neighbours"),
        plan=knn.planned("sweep"),
    output:
        touch(knn.mark("sweep")),
    log:
        knn.log("sweep"),
    threads: knn.threads("sweep")
    resources:
        mem_mb=knn.memory_mb("sweep"),
    params:
        job=job("sweep"),
    shell:
        JOB


# The chosen candidate of each outer part, and overall.
rule select:
    input:
        ingest=done("ingest"),
        split=done("split"),
        edit=done("edit"),
        neighbours=done("neighbours"),
        sweep=done("sweep"),
        plan=knn.planned("select"),
    output:
        touch(knn.mark("select")),
    log:
        knn.log("select"),
    threads: knn.threads("select")
    resources:
        mem_mb=knn.memory_mb("select"),
    params:
        job=job("select"),
    shell:
        JOB
