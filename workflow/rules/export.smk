from arkwright.wiring.export import Exporter

EXPORTERS = [Exporter(flow, name) for name in flow.config.export]


rule export:
    """What each configured toolkit trains from."""
    input:
        flow.target("export", *(exporter.outputs for exporter in EXPORTERS)),


for exporter in EXPORTERS:

    rule:
        """Run one exporter."""
        name:
            f"export_{exporter.name}"
        input:
            files=exporter.inputs,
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
