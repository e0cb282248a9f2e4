TOKENIZER = flow.paths("vocab/{name}", name=flow.config.vocab.saved_files())
VOCAB = [*TOKENIZER, flow.path("vocab/speakers.txt")] if SPLITS else []
FORMAT_DATA = ["{split}/format.data"] if flow.config.raw_lists else []


rule vocab:
    """The vocabulary and its tokenizer."""
    input:
        flow.target("vocab", VOCAB),


rule tokens:
    """Token ids."""
    input:
        flow.target("tokens", VOCAB, flow.paths("{split}/token_ids", *FORMAT_DATA, split=SPLITS)),


if VOCAB:

    rule fit_vocab:
        """Fit the vocabulary to the training text, and number the speakers."""
        input:
            tables=flow.paths("store/order/{split}.json", split=TRAINING_SPLITS),
            manifests=flow.paths("{split}/manifest.parquet", split=TRAINING_SPLITS),
        output:
            tokenizer=TOKENIZER,
            speakers=flow.path("vocab/speakers.txt"),
        log:
            flow.path("logs/fit_vocab.log"),
        # The longest chain of gathering starts here, and the other lists fill in beside it.
        priority: 1
        retries: 0
        localrule: not flow.config.vocab.trains_pieces
        resources:
            mem_mb=growing(flow.config.vocab.memory_mb(flow.config.vocab.trains_pieces)),
            runtime=growing(120),
        params:
            job=flow.step(
                "fit_vocab",
                "vocab",
                "vocab",
                vocab=flow.config.vocab.model_dump(exclude_defaults=True),
                seed=flow.config.seed,
                given_files=list(flow.given.get("fit_vocab", {}).values()),
            ),
        shell:
            "{params.job} {log:q}"


rule token_ids:
    """Tokenise a split's transcripts; write their ids, and the seven-field audio list."""
    input:
        manifest=flow.path("{split}/manifest.parquet"),
        tokenizer=TOKENIZER,
    output:
        token_ids=flow.path("{split}/token_ids"),
        format_data=flow.paths(*FORMAT_DATA),
        tokens=flow.path("store/tokens/{split}.parquet"),
    log:
        flow.path("logs/token_ids/{split}.log"),
    priority: 1
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        job=flow.step("token_ids", "tokens", "vocab"),
    shell:
        "{params.job} {log:q}"


rule feature_tokens:
    """Write a split's seven-field feature list."""
    input:
        manifest=flow.path("{split}/manifest.parquet"),
        tokens=flow.path("store/tokens/{split}.parquet"),
        places=flow.path("store/places/{split}.parquet"),
    output:
        format_feats_data=flow.path("{split}/format.feats.data"),
    log:
        flow.path("logs/feature_tokens/{split}.log"),
    wildcard_constraints:
        split=one_of(FEATURE_SPLITS),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        job=flow.step(
            "feature_tokens",
            "tokens",
            "features",
            absolute_root=flow.absolute_root,
            dim=flow.config.features.dim,
        ),
    shell:
        "{params.job} {log:q}"
