"""The results folder's store: names, records, jobs' writes, locks, checking and cleaning."""
