FEATURE_SPLITS = SPLITS if flow.config.features.enabled else []
FEATURE_LISTS = flow.paths(
    "{split}/feats.scp", "{split}/utt2num_frames", "{split}/frame_shift", split=FEATURE_SPLITS
)


rule features:
    """Feature arks and their tables, in a whole Kaldi data directory."""
    input:
        flow.target("features", FEATURE_LISTS, LISTS if FEATURE_SPLITS else []),


rule extract:
    """Compute a chunk's features and CMVN sums, from its lossless shards if it has any."""
    input:
        shards=speech_chunks.shards_to_read,
        same_features=speech_chunks.same_features,
    output:
        record=speech_chunks.extract.record("{audio}"),
    log:
        flow.path("logs/extract/{audio}.log"),
    # Above `pack`, whose shards are then still in memory.
    priority: 2
    resources:
        mem_mb=growing(1000 if flow.config.features.resolved_engine == "native" else 6000),
        runtime=growing(60),
        gpu=int(flow.config.features.device == "cuda"),
    params:
        job=speech_chunks.extract,
    shell:
        "{params.job} {log:q}"


rule feature_lists:
    """Write a split's tables of features."""
    input:
        plan=flow.path("store/plan/splits/{split}.json"),
        manifest=flow.path("{split}/manifest.parquet"),
        chunks=speech_chunks.records(speech_chunks.computed),
    output:
        feats_scp=flow.path("{split}/feats.scp"),
        utt2num_frames=flow.path("{split}/utt2num_frames"),
        frame_shift=flow.path("{split}/frame_shift"),
        places=flow.path("store/places/{split}.parquet"),
    log:
        flow.path("logs/feature_lists/{split}.log"),
    wildcard_constraints:
        split=one_of(FEATURE_SPLITS),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step(
            "feature_lists",
            "features",
            "features",
            computed=speech_chunks.computed,
            absolute_root=flow.absolute_root,
            frame_shift=flow.config.features.frame_shift_seconds(flow.config.audio.sample_rate),
        ),
    shell:
        "{params.job} {log:q}"
