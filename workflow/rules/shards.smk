rule shards:
    """Tar shards, with the lists that point into them."""
    input:
        flow.target("shards", LISTS),


rule pack:
    """Decode a chunk into shards. It needs no input: its name says what is in it."""
    output:
        record=speech_chunks.pack.record("{audio}-{labels}"),
    log:
        flow.path("logs/pack/{audio}-{labels}.log"),
    priority: speech_chunks.pack.longest_first
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        job=speech_chunks.pack,
    shell:
        "{params.job} {log:q}"


rule measure:
    """Decode a chunk only to find out what it holds, if no other rule will."""
    output:
        record=speech_chunks.measure.record("{audio}"),
    log:
        flow.path("logs/measure/{audio}.log"),
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        job=speech_chunks.measure,
    shell:
        "{params.job} {log:q}"
