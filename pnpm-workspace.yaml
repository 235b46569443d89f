# One version of each dependency, declared at the root: the root package is the one that is published.
packages:
  - apps/console
allowBuilds:
  '@bufbuild/buf': false
  '@prisma/engines': false
  '@swc/core': false
  '@parcel/watcher': false
  cpu-features: false
  nx: false
  prisma: false
  protobufjs: false
  ssh2: false
  unrs-resolver: false
