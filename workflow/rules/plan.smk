from arkwright.store.names import BATCHES, SCHEDULE, SECOND_PLAN, STAGE_VERSIONS


rule plan:
    """The chunks of every split."""
    input:
        flow.target(
            "plan",
            flow.paths(
                "store/plan/sources/{source}.json",
                "store/plan/sources/{source}.watchlist",
                source=speech_sources.groups,
            ),
            flow.paths(BATCHES, SCHEDULE, SECOND_PLAN, source=speech_sources.heard),
            flow.paths("store/plan/splits/{split}.json", split=SPLITS),
            flow.paths("store/plan/shortlists/{split}.json", split=selections.shortlisted),
            flow.paths("store/plan/shortlists/{split}.tried", split=selections.heard),
        ),


rule plan_source:
    """Read one source, and cut it into chunks. It is read again when a file that it saw changes."""
    input:
        chunks=speech_sources.files.to_plan,
    output:
        plan=flow.path("store/plan/sources/{source}.json"),
        watchlist=flow.path("store/plan/sources/{source}.watchlist"),
    log:
        flow.path("logs/plan_source/{source}.log"),
    wildcard_constraints:
        source=one_of(speech_sources.groups),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        job=flow.step(
            "plan_source",
            "plan",
            speech_sources.key,
            source=speech_sources.options,
            decoding=speech_sources.decoding,
            copies=speech_sources.files.copies,
            text=flow.config.text.model_dump(),
            seed=flow.config.seed,
            chunk_utterances=flow.config.chunks.utterances,
            working_directory=str(Path.cwd()),
            audio_version=STAGE_VERSIONS["audio"],
        ).checking(speech_sources.why_read_again),
    shell:
        "{params.job} {log:q}"


checkpoint plan_split:
    """Join a split's sources, check their keys, and select among the rows."""
    input:
        sources=speech_sources.plans,
        lists=selections.files,
        shortlist=selections.shortlist,
        evaluation=selections.evaluation,
        chunks=selections.measured,
    output:
        plan=flow.path("store/plan/splits/{split}.json"),
    log:
        flow.path("logs/plan_split/{split}.log"),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        job=flow.step("plan_split", "plan", "splits.{split}", select=selections.settings),
    shell:
        "{params.job} {log:q}"
