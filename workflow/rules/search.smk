# Each part's fill values, centre and scale.
use rule ingest as normalize with:
    output:
        manifest("normalize"),
    log:
        log("normalize"),


# Each part's kept training rows.
use rule ingest as edit with:
    output:
        manifest("edit"),
    log:
        log("edit"),


# A share of a long search, which an interrupted run keeps.
use rule ingest as shard with:
    output:
        manifest("shard"),
    log:
        log("shard"),


# Each held-out row's nearest training rows: a short search, or the shards joined.
use rule ingest as neighbours with:
    output:
        manifest("neighbours"),
    log:
        log("neighbours"),
