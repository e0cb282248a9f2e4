PERTURBED_SPLITS = [name for name in SPLITS if flow.config.splits[name].speed_perturb != [1]]
SPLIT_LISTS = (
    "manifest.parquet",
    "rejects.jsonl",
    "wav.scp",
    "text",
    "utt2spk",
    "spk2utt",
    "utt2dur",
)
DATA_LIST = ["{split}/data.list"] if flow.config.raw_lists else []
SHARDS_LIST = ["{split}/shards.list"] if flow.config.shards.enabled else []
LISTS = [
    *flow.paths("{split}/{name}", split=SPLITS, name=SPLIT_LISTS),
    *flow.paths("{split}/utt2uniq", split=PERTURBED_SPLITS),
    *flow.paths(*DATA_LIST, *SHARDS_LIST, split=SPLITS),
]


rule lists:
    """Manifests, Kaldi tables, WeNet lists and rejects."""
    input:
        flow.target("lists", LISTS, flow.paths("store/leakage.json") if SPLITS else []),


rule account:
    """Write a split's rejects. The next rule judges them, as a job that fails loses its outputs."""
    input:
        plan=flow.path("store/plan/splits/{split}.json"),
        chunks=speech_chunks.records(speech_chunks.decoded),
    output:
        rejects=flow.path("{split}/rejects.jsonl"),
    log:
        flow.path("logs/account/{split}.log"),
    priority: 2
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step(
            "account",
            "lists",
            "splits.{split}",
            decoded=speech_chunks.decoded,
            **hearing.account_settings,
        ),
    shell:
        "{params.job} {log:q}"


rule write_manifest:
    """Check that enough of a split is left, make a table of each chunk, and sort them into one."""
    input:
        plan=flow.path("store/plan/splits/{split}.json"),
        rejects=flow.path("{split}/rejects.jsonl"),
        chunks=speech_chunks.records(speech_chunks.decoded),
    output:
        manifest=flow.path("{split}/manifest.parquet"),
        tables=flow.path("store/order/{split}.json"),
    log:
        flow.path("logs/write_manifest/{split}.log"),
    # Too many faults should stop the run before the remaining features are computed.
    priority: 2
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        job=flow.step(
            "write_manifest",
            "lists",
            "splits.{split}",
            decoded=speech_chunks.decoded,
            max_rejected=flow.config.filter.max_rejected,
            table=speech_chunks.table_settings(),
        ),
    shell:
        "{params.job} {log:q}"


rule split_lists:
    """Write a split's Kaldi tables and WeNet's lists."""
    input:
        manifest=flow.path("{split}/manifest.parquet"),
        tables=flow.path("store/order/{split}.json"),
    output:
        wav_scp=flow.path("{split}/wav.scp"),
        text=flow.path("{split}/text"),
        utt2spk=flow.path("{split}/utt2spk"),
        spk2utt=flow.path("{split}/spk2utt"),
        utt2dur=flow.path("{split}/utt2dur"),
        data_list=flow.paths(*DATA_LIST),
        shards_list=flow.paths(*SHARDS_LIST),
    log:
        flow.path("logs/split_lists/{split}.log"),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        job=flow.step("split_lists", "lists", "splits.{split}", metadata=flow.config.metadata),
    shell:
        "{params.job} {log:q}"


rule original_keys:
    """Say which utterance each speed copy was made from."""
    input:
        manifest=flow.path("{split}/manifest.parquet"),
    output:
        utt2uniq=flow.path("{split}/utt2uniq"),
    log:
        flow.path("logs/original_keys/{split}.log"),
    wildcard_constraints:
        split=one_of(PERTURBED_SPLITS),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step("original_keys", "lists", "splits.{split}.speed_perturb"),
    shell:
        "{params.job} {log:q}"


rule leakage:
    """Count what the training splits share with the others."""
    input:
        training=flow.paths("{split}/manifest.parquet", split=TRAINING_SPLITS),
        evaluation=flow.paths(
            "{split}/manifest.parquet", split=sorted({*SPLITS} - {*TRAINING_SPLITS})
        ),
    output:
        overlaps=flow.path("store/leakage.json"),
    log:
        flow.path("logs/leakage.log"),
    retries: 0
    localrule: True
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        job=flow.step(
            "leakage",
            "lists",
            "leakage",
            fail_on=sorted(flow.config.leakage.fail_on),
            training=TRAINING_SPLITS,
        ),
    shell:
        "{params.job} {log:q}"
