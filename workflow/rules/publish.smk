# Only then, as a Snakefile that includes this one may have a rule `publish` of its own.
if flow.config.publish:

    rule publish:
        """Upload what a trainer needs. It is no part of `all`, and checks the destination each time."""
        input:
            lists=flow.paths("{split}/shards.list", split=SPLITS),
            manifests=flow.paths("{split}/manifest.parquet", split=SPLITS),
            as_they_are=[*VOCAB, *GLOBAL_CMVN, flow.path("provenance.json")],
        output:
            receipt=flow.path("store/published.list"),
        log:
            flow.path("logs/publish.log"),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(1000),
            runtime=growing(720),
        params:
            job=flow.step(
                "publish", "publish", "publish", options=flow.config.publish.model_dump()
            ).checking(lambda output: "Only the destination can tell what it holds"),
        shell:
            "{params.job} {log:q}"
