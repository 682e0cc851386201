# The model to keep, fitted on all rows.
rule fit:
    input:
        ingest=done("ingest"),
        select=done("select"),
        plan=knn.planned("fit"),
    output:
        touch(knn.mark("fit")),
    log:
        knn.log("fit"),
    threads: knn.threads("fit")
    resources:
        mem_mb=knn.memory_mb("fit"),
    params:
        job=job("fit"),
    shell:
        JOB


# That model's predictions for predict.path.
rule apply:
    input:
        new_rows=done("new_rows"),
        fit=done("fit"),
        plan=knn.planned("apply"),
    output:
        touch(knn.mark("apply")),
    log:
        knn.log("apply"),
    threads: knn.threads("apply")
    resources:
        mem_mb=knn.memory_mb("apply"),
    params:
        job=job("apply"),
    shell:
        JOB


# The summaries, tables, figures and page.
rule report:
    input:
        ingest=done("ingest"),
        split=done("split"),
        folds=done("folds"),
        normalize=done("normalize"),
        transform=done("transform"),
        edit=done("edit"),
        neighbours=done("neighbours"),
        sweep=done("sweep"),
        select=done("select"),
        test_neighbours=done("test_neighbours"),
        predict=done("predict"),
        evaluate=done("evaluate"),
        rival=done("rival"),
        compare=done("compare"),
        fit=done("fit"),
        new_rows=done("new_rows"),
        apply=done("apply"),
        plan=knn.planned("report"),
    output:
        touch(knn.mark("report")),
    log:
        knn.log("report"),
    threads: knn.threads("report")
    resources:
        mem_mb=knn.memory_mb("report"),
    params:
        job=job("report"),
    shell:
        JOB


# The readable copy in results/<name>/. Its files are not this rule's outputs, since Snakemake deletes
# a job's outputs before it starts, and the earlier results must stay whole until the new are ready.
rule publish:
    localrule: True
    input:
        report=done("report"),
        fit=done("fit"),
    output:
        touch(knn.mark("publish")),
    log:
        knn.log("publish"),
    params:
        job=job("publish"),
    shell:
        JOB


# These two rules run nothing. They let a published file be a target, or another rule's input.
rule published:
    localrule: True
    input:
        publish=done("publish"),
        stale=knn.mark("stale"),
    output:
        knn.published,
    log:
        knn.log("published"),


rule published_file:
    localrule: True
    input:
        publish=done("publish"),
        stale=knn.mark("stale"),
    output:
        (knn.results / "{file}").as_posix(),
    log:
        knn.log("published/{file}"),
    wildcard_constraints:
        file=knn.sometimes_published,


# One zip that can be checked years later. Its name is known only once the run is planned.
rule archive:
    localrule: True
    input:
        publish=done("publish"),
    log:
        knn.log("archive"),
    params:
        job=job("archive"),
    shell:
        JOB
