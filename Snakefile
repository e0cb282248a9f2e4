# Arkwright: speech and translation corpora in, training data out. Run `snakemake -j N`.

from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/plan.smk"
include: "workflow/rules/recognition.smk"
include: "workflow/rules/lists.smk"
include: "workflow/rules/shards.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/cmvn.smk"
include: "workflow/rules/text.smk"
include: "workflow/rules/egs.smk"
include: "workflow/rules/parallel.smk"
include: "workflow/rules/export.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"


rule all:
    default_target: True
    input:
        flow.targets["report"],
