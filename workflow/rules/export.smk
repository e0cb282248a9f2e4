from arkwright.wiring.export import Exporters

exporters = Exporters(flow)


# Only then, as a Snakefile that includes this one may have a rule `export` of its own.
if exporters.all:

    rule export:
        """What each configured toolkit trains from."""
        input:
            flow.target("export", *(exporter.outputs for exporter in exporters.all)),

    checkpoint plan_export:
        """Name the copy that an exporter needs of each chunk, by all that goes into it."""
        input:
            manifests=flow.paths("{split}/manifest.parquet", split=SPLITS),
            plans=flow.paths("store/plan/splits/{split}.json", split=SPLITS),
            orders=flow.paths("store/order/{split}.json", split=SPLITS),
        output:
            plan=flow.path("store/export_plan/{exporter}.json"),
        log:
            flow.path("logs/plan_export/{exporter}.log"),
        wildcard_constraints:
            exporter=one_of(flow.config.export),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(1000),
            runtime=growing(60),
        params:
            job=exporters.plan,
        shell:
            "{params.job} {log:q}"

    rule copy_audio:
        """Write a chunk's audio for an exporter. It needs no input: its name says what is in it."""
        output:
            record=exporters.copy.record("{piece}-{exporter}"),
        log:
            flow.path("logs/copy_audio/{piece}-{exporter}.log"),
        wildcard_constraints:
            piece="[0-9a-f]{16}",
            exporter=one_of(flow.config.export),
        resources:
            mem_mb=growing(2000),
            runtime=growing(60),
        params:
            job=exporters.copy,
        shell:
            "{params.job} {log:q}"


for exporter in exporters.all:

    rule:
        """Run one exporter."""
        name:
            f"export_{exporter.name}"
        input:
            files=exporter.inputs,
            plan=exporter.plan,
            chunks=exporter.copies,
        output:
            files=exporter.outputs,
        log:
            flow.path(f"logs/export/{exporter.name}.log"),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(2000),
            runtime=growing(60),
        params:
            job=exporter.step,
        shell:
            "{params.job} {log:q}"
