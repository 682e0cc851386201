localrules:
    publish,
    archive,


# The ablation table.
use rule ingest as compare with:
    output:
        manifest("compare"),
    log:
        log("compare"),


# The summary, tables, figures and page.
use rule ingest as report with:
    output:
        manifest("report"),
    log:
        log("report"),


# The readable copy. Only its marker is declared: Snakemake deletes a job's outputs before it
# starts, and the earlier results must stay whole until the new ones are ready.
rule publish:
    input:
        knn.publish_inputs,
    output:
        knn.marker,
    log:
        log("publish"),
    params:
        program=knn.program,
        task=knn.publish_task_file,
    shell:
        "{params.program:q} {params.task:q} 1"


# One zip that can be checked years later. Its name is known only once the run is planned.
rule archive:
    input:
        lambda wildcards: knn.target(checkpoints.sizes),
    log:
        "results/logs/archive/latest.log",
    params:
        program=knn.program,
        task=knn.archive_task_file,
    shell:
        "{params.program:q} {params.task:q} 1"


def with_caption(figure, folder=workflow.current_basedir):
    caption = folder.join(f"captions/{figure.stem}.rst")
    return report(figure.as_posix(), caption=caption, category="Figures")
