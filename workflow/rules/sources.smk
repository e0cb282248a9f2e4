rule download:
    """Fetch an archive that has a checksum. Local, as compute nodes often have no network."""
    output:
        record=speech_sources.files.download.record("{archive}"),
    log:
        flow.path("logs/download/{archive}.log"),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(500),
        runtime=growing(720),
    params:
        job=speech_sources.files.download,
    shell:
        "{params.job} {log:q}"


rule unpack:
    """Unpack a source's archive into the store."""
    input:
        downloaded=speech_sources.files.to_unpack,
    output:
        record=speech_sources.files.unpack.record("{archive}"),
    log:
        flow.path("logs/unpack/{archive}.log"),
    resources:
        mem_mb=growing(1000),
        runtime=growing(240),
    params:
        job=speech_sources.files.unpack,
    shell:
        "{params.job} {log:q}"


rule decompress_tar:
    """Make a plain tar of a compressed one, so that its audio can be read in place."""
    input:
        fetched=speech_sources.files.to_decompress,
    output:
        record=speech_sources.files.decompress.record("{archive}"),
    log:
        flow.path("logs/decompress/{archive}.log"),
    resources:
        mem_mb=growing(500),
        runtime=growing(120),
    params:
        job=speech_sources.files.decompress,
    shell:
        "{params.job} {log:q}"
