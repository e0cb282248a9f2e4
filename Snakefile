# Arkwright: speech and translation corpora in, training data out. Run `snakemake -j N`.

from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/plan.smk"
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


# Only where they are used, as a Snakefile that includes this one may have rules of their names.
if any(group[0].options.listed_url for group in speech_sources.groups.values()):

    include: "workflow/rules/urls.smk"


if selections.is_used:

    include: "workflow/rules/select.smk"


if speech_sources.heard:

    include: "workflow/rules/recognition.smk"


rule all:
    default_target: True
    input:
        flow.targets["report"],
