# snakemake --workflow-profile profiles/slurm

executor: slurm

# If `sacct` says that accounting storage is disabled, you need this line,
# or finished jobs are never noticed:
# slurm-status-command: squeue

# Your site's names, if it needs them:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: cpu
# set-resources:
#   extract:
#     slurm_partition: gpu

# Jobs in the queue at once, and cores for the rules that stay on this machine.
jobs: 100
local-cores: 2

# Each attempt asks for twice the memory and time of the one before.
retries: 2
keep-going: true
rerun-incomplete: true

# Seconds until a file that a node wrote must be visible here.
latency-wait: 90

scheduler: greedy
scheduler-subsample: 100
