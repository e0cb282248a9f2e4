# Both files tell of every stage, so they wait for them all.
REPORTED = list(
    dict.fromkeys(
        [
            *(name for files in flow.targets.values() for name in files),
            *flow.paths("{split}/format.feats.data", split=FEATURE_SPLITS),
        ]
    )
)


rule report:
    """report.html and provenance.json, with all that they tell of."""
    input:
        flow.target("report", REPORTED, flow.paths("provenance.json", "report.html")),


rule provenance:
    """Record the format version, the resolved configuration and package versions."""
    input:
        REPORTED,
    output:
        provenance=flow.path("provenance.json"),
    log:
        flow.path("logs/provenance.log"),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(200),
        runtime=growing(5),
    params:
        job=flow.step(
            "provenance",
            "provenance",
            "output",
            config=flow.config.without_secrets(),
            stage_versions=STAGE_VERSIONS,
        ),
    shell:
        "{params.job} {log:q}"


rule write_report:
    """Write report.html from the manifests, and from what the other jobs found."""
    input:
        provenance=flow.path("provenance.json"),
        results=REPORTED,
    output:
        report=flow.path("report.html"),
    log:
        flow.path("logs/write_report.log"),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step(
            "write_report",
            "report",
            "output",
            splits=sorted(flow.config.splits, key=lambda name: name not in TRAINING_SPLITS),
            training=TRAINING_SPLITS,
            pair_splits=[
                f"{name}/{split}"
                for name, corpus in flow.config.parallel.items()
                for split in corpus.splits
            ],
            computed=speech_chunks.computed if flow.config.computes_features else None,
            absolute_root=flow.absolute_root,
        ),
    shell:
        "{params.job} {log:q}"
