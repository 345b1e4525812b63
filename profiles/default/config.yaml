# Jobs are threads that hand their work to warm processes.
force-use-threads: true
# regmill holds a lock of its own, which a killed build cannot leave behind.
nolock: true
rerun-incomplete: true
keep-going: true
scheduler: greedy
scheduler-subsample: 8
