# A rule's job makes all the artifacts of its step that the store lacks, for the base and every
# variant. Its output is only a mark that says so; docs/architecture.md explains why.

JOB = "{params.job:q} {threads} {log:q}"
done = knn.done


def job(rule):
    return [*knn.program, rule]


def with_caption(figure, folder=workflow.current_basedir):
    caption = folder.join(f"captions/{figure.stem}.rst")
    return report(figure.as_posix(), caption=caption, category="Figures")


def figures(wildcards):
    return [with_caption(figure) for figure in knn.figures()]
