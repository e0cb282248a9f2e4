from arkwright.wiring.egs import Egs

egs_steps = Egs(flow, speech_chunks.computed)
EGS_LISTS = (
    "egs.list",
    "valid_diagnostic.scp",
    "train_diagnostic.scp",
    "combine.scp",
    "pdf2num",
    "valid_uttlist",
    "skipped.jsonl",
)


rule egs:
    """Kaldi nnet3 examples for speaker recognition."""
    input:
        flow.target(
            "egs",
            flow.paths(
                "{split}/egs/{name}", name=[*EGS_LISTS, *egs_steps.info], split=egs_steps.splits
            ),
            (it for it in LISTS + FEATURE_LISTS if Path(it).parent.name in egs_steps.splits),
        ),


rule count_voiced:
    """Count the voiced frames of a chunk's utterances."""
    input:
        features=speech_chunks.extract.record("{audio}"),
    output:
        record=egs_steps.count.record("{audio}"),
    log:
        flow.path("logs/count_voiced/{audio}.log"),
    resources:
        mem_mb=growing(500),
        runtime=growing(20),
    params:
        job=egs_steps.count,
    shell:
        "{params.job} {log:q}"


checkpoint plan_egs:
    """Choose the stretches of a split's speaker examples, and describe them."""
    input:
        plan=flow.path("store/plan/splits/{split}.json"),
        manifest=flow.path("{split}/manifest.parquet"),
        places=flow.path("store/places/{split}.parquet"),
        chunks=speech_chunks.records(egs_steps.voiced) if egs_steps.voiced else [],
    output:
        egs_plan=flow.path("store/egs_plan/{split}.index"),
        info=flow.paths("{split}/egs/{name}", name=egs_steps.info),
        pdf2num=flow.path("{split}/egs/pdf2num"),
        valid_uttlist=flow.path("{split}/egs/valid_uttlist"),
        skipped=flow.path("{split}/egs/skipped.jsonl"),
    log:
        flow.path("logs/plan_egs/{split}.log"),
    wildcard_constraints:
        split=one_of(egs_steps.splits),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        job=flow.step(
            "plan_egs",
            "egs",
            "egs",
            egs=egs_steps.options,
            voiced=egs_steps.voiced,
            seed=flow.config.seed,
            dim=flow.config.features.dim,
        ),
    shell:
        "{params.job} {log:q}"


rule write_egs:
    """Write one archive. It has no input: its name says which frames it holds."""
    output:
        record=egs_steps.write.record("{ranges}"),
    log:
        flow.path("logs/write_egs/{ranges}.log"),
    wildcard_constraints:
        ranges="[0-9a-f]{16}",
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        job=egs_steps.write,
    shell:
        "{params.job} {log:q}"


rule name_egs:
    """Give an archive its names in the split's folder."""
    input:
        egs_plan=flow.path("store/egs_plan/{split}.index"),
        chunks=egs_steps.archive,
    output:
        ark=flow.path("{split}/egs/{stem}.ark"),
        scp=flow.path("{split}/egs/{stem}.scp"),
    log:
        flow.path("logs/name_egs/{split}/{stem}.log"),
    wildcard_constraints:
        split=one_of(egs_steps.splits),
        stem=r"(?:valid_|train_diagnostic_)?egs\.\d+",
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step(
            "name_egs", "egs", "egs", written=egs_steps.written, absolute_root=flow.absolute_root
        ),
    shell:
        "{params.job} {log:q}"


rule egs_lists:
    """List a split's training archives, and join those for diagnostics."""
    input:
        egs_plan=flow.path("store/egs_plan/{split}.index"),
        chunks=egs_steps.archives,
    output:
        egs_list=flow.path("{split}/egs/egs.list"),
        valid=flow.path("{split}/egs/valid_diagnostic.scp"),
        train=flow.path("{split}/egs/train_diagnostic.scp"),
        combine=flow.path("{split}/egs/combine.scp"),
    log:
        flow.path("logs/egs_lists/{split}.log"),
    wildcard_constraints:
        split=one_of(egs_steps.splits),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step(
            "egs_lists", "egs", "egs", written=egs_steps.written, absolute_root=flow.absolute_root
        ),
    shell:
        "{params.job} {log:q}"
