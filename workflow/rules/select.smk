rule try_where:
    """Find a fault in a split's `where` before its audio is recognised."""
    input:
        sources=speech_sources.first_plans,
        lists=selections.files,
    output:
        columns=flow.path("store/plan/shortlists/{split}.tried"),
    log:
        flow.path("logs/try_where/{split}.log"),
    wildcard_constraints:
        split=one_of(selections.heard),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        job=flow.step("try_where", "plan", "splits.{split}.select", select=selections.settings),
    shell:
        "{params.job} {log:q}"


checkpoint shortlist:
    """Try a split's `where` before any decoding, and say which of its chunks to measure."""
    input:
        sources=speech_sources.plans,
        lists=selections.files,
    output:
        shortlist=flow.path("store/plan/shortlists/{split}.json"),
    log:
        flow.path("logs/shortlist/{split}.log"),
    wildcard_constraints:
        split=one_of(selections.shortlisted),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        job=flow.step(
            "shortlist", "plan", "splits.{split}.select", select=selections.settings
        ).checking(selections.why_list_again),
    shell:
        "{params.job} {log:q}"


rule measure_signal:
    """Measure a chunk as it is before `select`, so that no clause changes the result's name."""
    input:
        chunks=selections.before_measuring,
    output:
        record=selections.measure.record("{audio}"),
    log:
        flow.path("logs/measure_signal/{audio}.log"),
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        job=selections.measure,
    shell:
        "{params.job} {log:q}"
