CMVN_MODES = flow.config.cmvn.modes if SPLITS else []
GLOBAL_CMVN = (
    flow.paths("cmvn/global_cmvn", "cmvn/global.txt", "cmvn/global.mat", "cmvn/global.npy")
    if "global" in CMVN_MODES
    else []
)
SPEAKER_CMVN = ["{split}/cmvn.ark", "{split}/cmvn.scp"] if "speaker" in CMVN_MODES else []
UTTERANCE_CMVN = (
    ["{split}/cmvn_utt.ark", "{split}/cmvn_utt.scp"] if "utterance" in CMVN_MODES else []
)
SPLIT_CMVN = flow.paths(*SPEAKER_CMVN, *UTTERANCE_CMVN, split=SPLITS)


rule cmvn:
    """CMVN statistics in the configured modes."""
    input:
        flow.target("cmvn", GLOBAL_CMVN, SPLIT_CMVN, LISTS if SPLIT_CMVN else []),


if GLOBAL_CMVN:

    rule global_cmvn:
        """Merge the training splits' sums."""
        input:
            plans=flow.paths("store/plan/splits/{split}.json", split=TRAINING_SPLITS),
            manifests=flow.paths("{split}/manifest.parquet", split=TRAINING_SPLITS),
            chunks=speech_chunks.records(speech_chunks.computed, *TRAINING_SPLITS),
        output:
            json=flow.path("cmvn/global_cmvn"),
            text=flow.path("cmvn/global.txt"),
            binary=flow.path("cmvn/global.mat"),
            npy=flow.path("cmvn/global.npy"),
        log:
            flow.path("logs/global_cmvn.log"),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(1000),
            runtime=growing(30),
        params:
            job=flow.step(
                "global_cmvn",
                "cmvn",
                "cmvn",
                computed=speech_chunks.computed,
                splits=TRAINING_SPLITS,
            ),
        shell:
            "{params.job} {log:q}"


if SPLIT_CMVN:

    rule split_cmvn:
        """Merge a split's sums by speaker, and list them by utterance."""
        input:
            plan=flow.path("store/plan/splits/{split}.json"),
            manifest=flow.path("{split}/manifest.parquet"),
            tables=flow.path("store/order/{split}.json"),
            chunks=speech_chunks.records(speech_chunks.computed),
        output:
            by_speaker=flow.paths(*SPEAKER_CMVN),
            by_utterance=flow.paths(*UTTERANCE_CMVN),
        log:
            flow.path("logs/split_cmvn/{split}.log"),
        retries: 0
        localrule: True
        resources:
            mem_mb=growing(1000),
            runtime=growing(30),
        params:
            job=flow.step(
                "split_cmvn",
                "cmvn",
                "cmvn",
                computed=speech_chunks.computed,
                absolute_root=flow.absolute_root,
            ),
        shell:
            "{params.job} {log:q}"
