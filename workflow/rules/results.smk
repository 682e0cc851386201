rule fit:
    """Fit the final model, which is the selected one, on all rows."""
    input:
        knn.inputs("fit"),
    output:
        knn.manifest("fit"),
    log:
        knn.log("fit"),
    threads: knn.threads("fit")
    resources:
        mem_mb=knn.memory_mb("fit"),
    params:
        command=knn.command("fit"),
    shell:
        JOB


rule apply:
    """Classify the rows of predict.path with the final model."""
    input:
        knn.inputs("apply"),
    output:
        knn.manifest("apply"),
    log:
        knn.log("apply"),
    threads: knn.threads("apply")
    resources:
        mem_mb=knn.memory_mb("apply"),
    params:
        command=knn.command("apply"),
    shell:
        JOB


rule report:
    """Write the summaries, tables, figures and page from the results of all the steps."""
    input:
        knn.inputs("report"),
    output:
        knn.manifest("report"),
    log:
        knn.log("report"),
    threads: knn.threads("report")
    resources:
        mem_mb=knn.memory_mb("report"),
    params:
        command=knn.command("report"),
    shell:
        JOB


# The published files are not this rule's outputs. Snakemake deletes a job's outputs before it starts,
# and the earlier results must stay whole until the new ones are ready.
rule publish:
    """Copy the report and the final model to results/<name>/."""
    localrule: True
    input:
        knn.inputs("publish"),
    output:
        knn.manifest("publish"),
    log:
        knn.log("publish"),
    params:
        command=knn.command("publish"),
    shell:
        JOB


rule published:
    """Let the files that every run publishes be targets or inputs. This runs nothing."""
    localrule: True
    input:
        knn.list_publication,
    output:
        knn.certain_files,
    log:
        knn.log("published"),


rule published_file:
    """Let any other published file be a target or an input. This runs nothing."""
    localrule: True
    input:
        knn.list_publication,
    output:
        knn.optional_file,
    log:
        knn.log("published/{file}"),
    wildcard_constraints:
        file=knn.optional_file_pattern,


# This rule declares no output, since the zip file is named by the run's key, which is known too late.
rule archive:
    """Pack the published results into one zip file in results/archive/."""
    localrule: True
    input:
        knn.certain_files,
    log:
        knn.log("archive"),
    params:
        command=knn.command("archive"),
    shell:
        "{params.command:q} {threads} {log:q}"
