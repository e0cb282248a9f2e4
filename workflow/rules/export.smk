from arkwright.export.registry import configured_exports

EXPORTS = configured_exports(flow.config)
EXPORTED = flow.target(
    "export",
    *(
        flow.paths("export/{name}/{file}", name=[name], file=it.outputs)
        for name, it in EXPORTS.items()
    ),
)


if EXPORTS:

    rule export:
        """What each configured toolkit trains from."""
        input:
            EXPORTED,


for export_name, one_export in EXPORTS.items():

    rule:
        """Run one exporter."""
        name:
            f"export_{export_name}"
        input:
            files=flow.paths(*one_export.inputs),
        output:
            files=flow.paths("export/{name}/{file}", name=[export_name], file=one_export.outputs),
        log:
            flow.path(f"logs/export/{export_name}.log"),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(2000),
            runtime=growing(60),
        params:
            job=flow.step(
                "export",
                "export",
                f"export.{export_name}",
                module=one_export.module,
                options=one_export.options,
                absolute_root=flow.absolute_root,
            ).scoped(export_name),
        shell:
            "{params.job} {log:q}"
