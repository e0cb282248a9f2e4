rule fetch:
    """Fetch one version of a file that is known by its size and ETag."""
    output:
        record=speech_sources.files.fetch.record("{archive}"),
    log:
        flow.path("logs/fetch/{archive}.log"),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(500),
        runtime=growing(720),
    params:
        job=speech_sources.files.fetch,
    shell:
        "{params.job} {log:q}"


rule mirror:
    """Link the copies of a URL's files under the names that they have there."""
    input:
        chunks=speech_sources.files.to_mirror,
    output:
        links=flow.path("store/sources/{mirror}.links.json"),
    log:
        flow.path("logs/mirror/{mirror}.log"),
    wildcard_constraints:
        mirror="[0-9a-f]{16}",
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(500),
        runtime=growing(30),
    params:
        job=speech_sources.files.mirror,
    shell:
        "{params.job} {log:q}"
