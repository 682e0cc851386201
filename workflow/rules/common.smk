# How to read the rules
#
# A rule has one job for all the tasks of its step, in the base experiment and in every variant.
# Each task fills a folder, results/store/<step>/<key>/, unless that exists already.
#
# knn.manifest("sweep") is the rule's output, results/store/manifests/sweep-<key>.json, which lists
# those folders. Its key is a digest of the settings, the data and the code that they depend on.
#
# knn.inputs("sweep") gives the manifests of the steps that sweep follows, as far as the config uses
# them. The table in workflow/knnlab/pipeline/step_table.py says which those are, and
# `snakemake --filegraph` draws them.

JOB = "{params.command:q} {threads} {log:q} {output:q}"
CAPTIONS = workflow.current_basedir.join("captions")


def add_caption(figure):
    """Flag a published figure for `snakemake --report`, with the caption of the same name."""
    caption = CAPTIONS.join(f"{figure.stem}.rst")
    return report(figure.as_posix(), caption=caption, category="Figures")


def list_captioned_figures(wildcards):
    """Return the published figures for `snakemake --report`."""
    return [add_caption(figure) for figure in knn.list_figures()]
