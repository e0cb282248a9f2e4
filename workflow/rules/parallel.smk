from arkwright.wiring.parallel import Pairs

pairs = Pairs(flow)


wildcard_constraints:
    chunk="[0-9a-f]{16}",
    fitted="[0-9a-f]{16}",
    hash="[0-9a-f]{16}",


rule parallel:
    """Vocabularies and token ids of the translation corpora."""
    input:
        flow.target("parallel", pairs.public_files()),


checkpoint parallel_plan:
    """Check that a split's files are aligned, and cut them into chunks."""
    output:
        plan=flow.path("store/parallel/plan/{pairs}.json"),
    log:
        flow.path("logs/parallel_plan/{pairs}.log"),
    wildcard_constraints:
        pairs=one_of(pairs.sides),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(500),
        runtime=growing(120),
    params:
        job=flow.step(
            "parallel_plan",
            "parallel",
            pairs.key,
            files=pairs.files,
            state_of_files=pairs.state_of_files,
            chunk_pairs=pairs.chunk_pairs,
            respelt_if=pairs.of_corpus("respelt_if"),
        ),
    shell:
        "{params.job} {log:q}"


rule parallel_clean:
    """Normalise a chunk. It needs no input: its name says what is in it."""
    output:
        record=pairs.record("clean"),
    log:
        flow.path("logs/parallel_clean/{chunk}-{hash}.log"),
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=pairs.step("clean"),
    shell:
        "{params.job} {log:q}"


rule parallel_fit:
    """Make a corpus's vocabularies."""
    input:
        chunks=pairs.cleaned_for_fit,
    output:
        record=pairs.record("fit"),
    log:
        flow.path("logs/parallel_fit/{fitted}-{hash}.log"),
    resources:
        mem_mb=pairs.fit_memory,
        runtime=growing(120),
    params:
        job=pairs.step("fit"),
    shell:
        "{params.job} {log:q}"


rule parallel_encode:
    """Turn a chunk into token ids."""
    input:
        cleaned=pairs.cleaned,
        fitted=pairs.fitted,
    output:
        record=pairs.record("encode"),
    log:
        flow.path("logs/parallel_encode/{chunk}-{fitted}-{hash}.log"),
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=pairs.step("encode"),
    shell:
        "{params.job} {log:q}"


rule parallel_account:
    """Write a split's rejects. The next rule judges them, as a job that fails loses its outputs."""
    input:
        plan=flow.path("store/parallel/plan/{pairs}.json"),
        fit_on=pairs.fit_on,
        training=pairs.training,
        chunks=pairs.chunks_of_split,
    output:
        rejects=flow.path("parallel/{pairs}/rejects.jsonl"),
    log:
        flow.path("logs/parallel_account/{pairs}.log"),
    wildcard_constraints:
        pairs=one_of(pairs.sides),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        job=flow.step("parallel_account", "parallel", pairs.key, **pairs.split_settings()),
    shell:
        "{params.job} {log:q}"


# A rule's outputs cannot vary with its wildcards, so there is a rule for each set of files.
for rule_name, vocab_files, corpora in pairs.vocab_rules():

    rule:
        """Copy the vocabularies from the store to the corpus's folder."""
        name:
            rule_name
        input:
            fit_on=pairs.fit_on,
            chunks=pairs.fitted,
        output:
            settings=flow.path("parallel/{corpus}/settings.json"),
            vocabularies=flow.paths("parallel/{corpus}/{name}", name=vocab_files),
        log:
            flow.path("logs/parallel_vocab/{corpus}.log"),
        wildcard_constraints:
            corpus=one_of(corpora),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(200),
            runtime=growing(5),
        params:
            job=flow.step(
                "parallel_vocab",
                "parallel",
                pairs.key,
                fitted=pairs.of_corpus("fitted"),
                tokens=pairs.of_corpus("tokens"),
            ),
        shell:
            "{params.job} {log:q}"


for rule_name, pair_sides, pair_splits in pairs.split_rules():

    rule:
        """Check that enough of a split is left, and write its ids and statistics."""
        name:
            rule_name
        input:
            plan=flow.path("store/parallel/plan/{pairs}.json"),
            fit_on=pairs.fit_on,
            training=pairs.training,
            rejects=flow.path("parallel/{pairs}/rejects.jsonl"),
            vocabulary=pairs.vocabulary,
            chunks=pairs.chunks_of_split,
        output:
            kept=flow.path("parallel/{pairs}/index.npy"),
            ids=flow.paths("parallel/{pairs}/{side}.ids.npy", side=pair_sides),
            offsets=flow.paths("parallel/{pairs}/{side}.offsets.npy", side=pair_sides),
            info=flow.path("parallel/{pairs}/info.json"),
            statistics=flow.path("parallel/{pairs}/statistics.json"),
        log:
            flow.path("logs/parallel_split/{pairs}.log"),
        wildcard_constraints:
            pairs=one_of(pair_splits),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(2000),
            runtime=growing(60),
        params:
            job=flow.step("parallel_split", "parallel", pairs.key, **pairs.split_settings()),
        shell:
            "{params.job} {log:q}"
