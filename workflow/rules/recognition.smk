from arkwright.store.names import BATCHES, FIRST_PLAN, SCHEDULE, SECOND_PLAN, STAGE_VERSIONS


checkpoint plan_survey:
    """Divide a source with `check`, `segment` or `transcribe` into batches of recordings."""
    input:
        plan=flow.path(FIRST_PLAN),
        chunks=selections.tried,
    output:
        batches=flow.path(BATCHES),
    log:
        flow.path("logs/plan_survey/{source}.log"),
    wildcard_constraints:
        source=one_of(speech_sources.heard),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        job=flow.step(
            "plan_survey",
            "plan",
            speech_sources.key,
            source=hearing.source,
            chunk_utterances=flow.config.chunks.utterances,
            audio_version=STAGE_VERSIONS["audio"],
        ),
    shell:
        "{params.job} {log:q}"


rule survey:
    """Decode a batch's recordings, to name each stretch of them by its samples."""
    output:
        record=hearing.survey.record("{tracks}"),
    log:
        flow.path("logs/survey/{tracks}.log"),
    wildcard_constraints:
        tracks="[0-9a-f]{16}",
    resources:
        mem_mb=growing(1500),
        runtime=growing(60),
    params:
        job=hearing.survey,
    shell:
        "{params.job} {log:q}"


checkpoint plan_recognition:
    """Deal out the stretches that are not in the cache."""
    input:
        batches=flow.path(BATCHES),
        chunks=hearing.surveys,
    output:
        schedule=flow.path(SCHEDULE),
    log:
        flow.path("logs/plan_recognition/{source}.log"),
    wildcard_constraints:
        source=one_of(speech_sources.heard),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        job=flow.step(
            "plan_recognition",
            "plan",
            speech_sources.key,
            recipe=hearing.recipe,
            models=hearing.models,
            revision=hearing.revision,
            surveyed=hearing.survey.pattern("{tracks}"),
        ),
    shell:
        "{params.job} {log:q}"


rule recognise:
    """Hear the words in some stretches, with their times."""
    output:
        record=hearing.recognise.record("{task}"),
    log:
        flow.path("logs/recognise/{task}.log"),
    wildcard_constraints:
        task="[0-9a-f]{16}",
    priority: 1
    resources:
        mem_mb=growing(8000),
        runtime=growing(120),
        gpu=int(hearing.device == "cuda"),
    params:
        job=hearing.recognise,
    shell:
        "{params.job} {log:q}"


rule find_voice:
    """Find where someone speaks in some stretches."""
    output:
        record=hearing.find_voice.record("{task}"),
    log:
        flow.path("logs/find_voice/{task}.log"),
    wildcard_constraints:
        task="[0-9a-f]{16}",
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        job=hearing.find_voice,
    shell:
        "{params.job} {log:q}"


rule segment:
    """Check, cut or transcribe a batch by what was heard. No model runs here."""
    input:
        chunks=hearing.tasks,
    output:
        record=hearing.segment.record("{order}"),
    log:
        flow.path("logs/segment/{order}.log"),
    wildcard_constraints:
        order="[0-9a-f]{16}",
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        job=hearing.segment,
    shell:
        "{params.job} {log:q}"


rule replan_source:
    """Join the batches into the source's second plan, which its splits take."""
    input:
        plan=flow.path(FIRST_PLAN),
        schedule=flow.path(SCHEDULE),
        chunks=hearing.segments,
    output:
        plan=flow.path(SECOND_PLAN),
    log:
        flow.path("logs/replan_source/{source}.log"),
    wildcard_constraints:
        source=one_of(speech_sources.heard),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step(
            "replan_source",
            "plan",
            speech_sources.key,
            segmented=hearing.segment.pattern("{order}"),
            is_cut=hearing.is_cut,
        ),
    shell:
        "{params.job} {log:q}"
