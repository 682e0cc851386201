rule normalize:
    """Fit the fill values, centre and scale on the training rows of each split and fold."""
    input:
        knn.inputs("normalize"),
    output:
        knn.manifest("normalize"),
    log:
        knn.log("normalize"),
    threads: knn.threads("normalize")
    resources:
        mem_mb=knn.memory_mb("normalize"),
    params:
        command=knn.command("normalize"),
    shell:
        JOB


rule transform:
    """Learn a distance from the normalized training rows of each split and fold."""
    input:
        knn.inputs("transform"),
    output:
        knn.manifest("transform"),
    log:
        knn.log("transform"),
    threads: knn.threads("transform")
    resources:
        mem_mb=knn.memory_mb("transform"),
    params:
        command=knn.command("transform"),
    shell:
        JOB


rule edit:
    """Choose which of the normalized and transformed training rows to keep."""
    input:
        knn.inputs("edit"),
    output:
        knn.manifest("edit"),
    log:
        knn.log("edit"),
    threads: knn.threads("edit")
    resources:
        mem_mb=knn.memory_mb("edit"),
    params:
        command=knn.command("edit"),
    shell:
        JOB


rule shard:
    """Do a share of the long searches for neighbours. An interrupted run keeps it."""
    input:
        knn.inputs("shard"),
    output:
        temp(knn.manifest("shard")),
    log:
        knn.log("shard/{batch}"),
    threads: knn.threads("shard")
    resources:
        mem_mb=knn.memory_mb("shard"),
    params:
        command=knn.command("shard"),
    shell:
        JOB + " {wildcards.batch}"


rule neighbours:
    """Find the validation rows' nearest training rows, or join the shards that did."""
    input:
        knn.inputs("neighbours"),
    output:
        knn.manifest("neighbours"),
    log:
        knn.log("neighbours"),
    threads: knn.threads("neighbours")
    resources:
        mem_mb=knn.memory_mb("neighbours"),
    params:
        command=knn.command("neighbours"),
    shell:
        JOB


rule sweep:
    """Score every candidate by cross-validation, from the validation rows' neighbours."""
    input:
        knn.inputs("sweep"),
    output:
        knn.manifest("sweep"),
    log:
        knn.log("sweep"),
    threads: knn.threads("sweep")
    resources:
        mem_mb=knn.memory_mb("sweep"),
    params:
        command=knn.command("sweep"),
    shell:
        JOB


rule select:
    """Select a model from the sweep's scores, for each split and overall."""
    input:
        knn.inputs("select"),
    output:
        knn.manifest("select"),
    log:
        knn.log("select"),
    threads: knn.threads("select")
    resources:
        mem_mb=knn.memory_mb("select"),
    params:
        command=knn.command("select"),
    shell:
        JOB
